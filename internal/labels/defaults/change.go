package defaults

import (
	"slices"
	"strings"

	"drover/internal/client/ocm"
	"drover/internal/data/datarepo"
	"drover/internal/labels/discover"
	"drover/internal/lib/yaml11"
	"drover/internal/lib/yamledit"
)

// RequestLabel is on every merge request that changes upgradePolicyClusters.
const RequestLabel = "UpgradePolicyDefaults"

type newEntry struct {
	cluster ocm.Cluster
	policy  *yaml11.Node
}

// RequestTitle is the title of the organization's merge request, whether or not there is one.
// It names the file, so that one organization's request never stands for another's.
func (u *Unit) RequestTitle() string {
	return "[" + Integration + "] Update upgrade policy clusters for data" + u.Doc.Path
}

func (u *Unit) change(added []newEntry, dropped []entry) *datarepo.Change {
	c := datarepo.Change{
		Key: Integration + ":" + u.Doc.Path, Title: u.RequestTitle(), CommitMessage: "update upgrade policy clusters",
		Description:  "Gives new clusters their default upgrade policy, and drops the entries of clusters that are gone.",
		BranchPrefix: "upgrade_policy_defaults-", Labels: []string{RequestLabel},
	}
	apply := func(src []byte) ([]byte, error) { return edit(src, added, dropped) }
	return discover.WithEdit(c, datarepo.Edit{Doc: u.Doc, Apply: apply}, len(u.entries), len(added), len(dropped))
}

// edit goes by the entries in the file it is given, which may be newer than the data that was loaded.
func edit(src []byte, added []newEntry, dropped []entry) ([]byte, error) {
	root, err := yaml11.Parse(src)
	if err != nil {
		return nil, err
	}
	list, names, ids := yamledit.Path{"upgradePolicyClusters"}, map[string]bool{}, map[string]bool{}
	var remove []int
	if clusters := root.Get(list[0]); clusters != nil {
		for i, item := range clusters.Items {
			name, id := strings.TrimSpace(text(item.Get("name"))), text(item.Get("spec").Get("id"))
			names[name], ids[id] = true, true
			if slices.ContainsFunc(dropped, func(e entry) bool { return e.name == name && e.id == id }) {
				remove = append(remove, i)
			}
		}
	}
	var items []any
	for _, e := range added {
		if !names[e.cluster.Name] && !ids[e.cluster.ID] {
			items = append(items, yamledit.Map{
				{Key: "name", Value: e.cluster.Name},
				{Key: "serverUrl", Value: discover.ServerURL(e.cluster)},
				{Key: "spec", Value: map[string]string{"id": e.cluster.ID}},
				{Key: "upgradePolicy", Value: e.policy},
			})
		}
	}
	return discover.EditList(src, list, items, remove)
}

func text(n *yaml11.Node) string {
	if !n.IsScalar() {
		return ""
	}
	return n.Text
}
