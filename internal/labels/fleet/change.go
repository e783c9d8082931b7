package fleet

import (
	"cmp"
	"slices"

	"drover/internal/client/ocm"
	"drover/internal/data/datarepo"
	"drover/internal/labels/discover"
	"drover/internal/lib/yaml11"
	"drover/internal/lib/yamledit"
)

// RequestLabel is on every merge request that changes an inventory.
const RequestLabel = "FleetLabeler"

type newEntry struct {
	cluster ocm.Cluster
	labels  map[string]string
}

// RequestTitle is the title of the spec's merge request, whether or not there is one.
func (s *Spec) RequestTitle() string {
	return "[Fleet Labeler] Update cluster inventory for data" + s.Doc.Path
}

func (s *Spec) change(added []newEntry, dropped []string) *datarepo.Change {
	c := datarepo.Change{
		Key: Integration + ":" + s.Doc.Path, Title: s.RequestTitle(), CommitMessage: "update cluster inventory",
		Description:  "Adds the clusters that match a default of this spec, and drops those that are gone or no longer match.",
		BranchPrefix: "fleet_labeler_updates-", Labels: []string{RequestLabel},
	}
	apply := func(src []byte) ([]byte, error) { return s.edit(src, added, dropped) }
	return discover.WithEdit(c, datarepo.Edit{Doc: s.Doc, Apply: apply}, len(s.entries), len(added), len(dropped))
}

// edit goes by the ids in the file it is given, which may be newer than the data that was loaded.
func (s *Spec) edit(src []byte, added []newEntry, dropped []string) ([]byte, error) {
	root, err := yaml11.Parse(src)
	if err != nil {
		return nil, err
	}
	list, present := yamledit.Path{"clusters"}, map[string]bool{}
	var remove []int
	if clusters := root.Get("clusters"); clusters != nil {
		for i, item := range clusters.Items {
			id := cmp.Or(item.Get("clusterId"), item.Get("serverId"))
			if !id.IsScalar() {
				continue
			}
			present[id.Text] = true
			if slices.Contains(dropped, id.Text) {
				remove = append(remove, i)
			}
		}
	}
	var items []any
	for _, e := range added {
		if !present[e.cluster.ID] {
			items = append(items, s.written(e))
		}
	}
	return discover.EditList(src, list, items, remove)
}

func (s *Spec) written(e newEntry) yamledit.Map {
	name, id := yamledit.Field{Key: "name", Value: e.cluster.Name}, yamledit.Field{Key: "clusterId", Value: e.cluster.ID}
	url := yamledit.Field{Key: "serverUrl", Value: discover.ServerURL(e.cluster)}
	if s.draft {
		return yamledit.Map{name, url, id, {Key: "labels", Value: e.labels}}
	}
	return yamledit.Map{name, id, {Key: "subscriptionId", Value: e.cluster.SubscriptionID}, url, {Key: "subscriptionLabels", Value: e.labels}}
}
