package defaults

import (
	"fmt"
	"slices"
	"strings"

	"drover/internal/client/ocm"
	"drover/internal/data/datarepo"
	"drover/internal/labels/discover"
	"drover/internal/labels/plan"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/desired"
)

// Result is the decision on one organization.
type Result struct {
	// Actions all concern upgradePolicyClusters.
	Actions  []plan.Action
	Notes    []plan.Note
	Problems problem.List
	// Change carries out the actions. Without edits it closes an open request.
	// It is nil where too little is known to say that the list is right.
	Change *datarepo.Change
}

type decision struct {
	Result
	unit    *Unit
	world   *discover.World
	added   []newEntry
	dropped []entry
	// unsure is set once a read has failed or come back empty.
	unsure bool
}

// Decide compares an organization's upgradePolicyClusters with what OCM said.
func Decide(u *Unit, snap Snapshot) Result {
	d := decision{unit: u, world: &snap.World, unsure: len(snap.Clusters) == 0}
	d.Problems = slices.Concat(u.Problems, u.mistakes)
	if snap.Err != nil {
		d.Problems = append(d.Problems, problem.New(u.Pos, u.subject(), "%v", snap.Err))
	}
	if snap.Err != nil || u.Problems.Failed() {
		return d.Result
	}
	names := countNames(d.world)
	for _, c := range u.candidates(d.world) {
		d.admit(c, names[c.Name])
	}
	for _, e := range u.unlisted(d.world) {
		d.review(e)
	}
	d.Problems = d.Problems.Sorted()
	if !d.unsure || len(d.Actions) > 0 {
		d.Change = u.change(d.added, d.dropped)
	}
	return d.Result
}

func (d *decision) fail(at problem.Pos, cluster, format string, args ...any) {
	d.Problems = append(d.Problems, problem.New(at, "cluster "+cluster, format, args...))
}

func (d *decision) note(at problem.Pos, cluster, reason, format string, args ...any) {
	d.Notes = append(d.Notes, plan.Note{Cluster: cluster, Reason: reason, Detail: fmt.Sprintf(format, args...), Source: at})
}

// admit gives a cluster the first default that matches. If that one is broken, no later one takes its place.
func (d *decision) admit(c ocm.Cluster, namesakes int) {
	u := d.unit
	if c.State != discover.Ready {
		d.note(u.Pos, c.Name, "not-ready", "it is %s and has no policy; the defaults are tried once it is ready", c.State)
		return
	}
	external, asked := d.world.External[c.ID]
	if external.Err != nil {
		d.fail(u.Pos, c.Name, "read its external labels: %v", external.Err)
	}
	if external.Err != nil || !asked && !c.Hosted {
		d.unsure = true
		return
	}
	i := slices.IndexFunc(u.defaults, func(p policyDefault) bool { return discover.Matches(p.matcher, external.Value) })
	if i < 0 {
		return
	}
	if namesakes > 1 {
		d.fail(u.Pos, c.Name, "%d clusters have this name, so it gets no default policy; give them their policies as labels", namesakes)
		return
	}
	if policy := d.policy(u.defaults[i], c, external.Value); policy != nil {
		d.added = append(d.added, newEntry{c, policy})
		d.Actions = append(d.Actions, plan.Action{
			Kind: plan.AddToInventory, Cluster: c.Name, ClusterID: c.ID, Source: u.Pos,
			Reason: "it gets the default upgrade policy " + u.defaults[i].name,
		})
	}
}

// policy returns a valid policy for the cluster, or reports why there is none.
func (d *decision) policy(from policyDefault, c ocm.Cluster, external map[string]string) *yaml11.Node {
	if from.problems.Failed() {
		d.fail(from.problems.Errors()[0].Pos, c.Name, "it gets no policy, because the default %q is invalid", from.name)
		return nil
	}
	if from.template == nil {
		return from.policy
	}
	subject := "cluster " + c.Name
	out, problems := from.template.Render(subject, external, map[string]any{"cluster": clusterVariable(c)})
	if out.Root != nil {
		problems = desired.CheckPolicy(subject, from.template.File, out.Root, d.unit.org.Settings)
		for i := range problems {
			problems[i].Pos = out.Source(problems[i].Line)
		}
	} else if problems == nil {
		d.note(d.unit.Pos, c.Name, "empty-template", "the template of the default %s gives it no policy", from.name)
	}
	d.Problems = append(d.Problems, problems...)
	if problems.Failed() {
		return nil
	}
	return out.Root
}

// clusterVariable is what a template sees as cluster, under the names of a cluster file.
func clusterVariable(c ocm.Cluster) map[string]any {
	group, _, _ := strings.Cut(c.Channel, "-")
	if c.ChannelGroup != "" {
		group = c.ChannelGroup
	}
	return map[string]any{
		"name": c.Name, "server_url": c.APIURL, "console_url": c.ConsoleURL,
		"spec": map[string]any{
			"id": c.ID, "external_id": c.ExternalID, "product": c.Product, "region": c.Region,
			"channel": group, "version": c.Version, "hypershift": c.Hosted,
		},
	}
}

// review drops an entry that OCM does not list, but only if OCM also denies that its id exists.
func (d *decision) review(e entry) {
	if c, listed := d.world.Clusters[e.id]; listed {
		d.note(e.pos, e.name, "other-name", "OCM calls the cluster with this id %s; the entry stays, but its name needs correcting", c.Name)
		return
	}
	switch gone, err := d.world.Gone(e.id); {
	case err != nil:
		d.unsure = true
		d.fail(e.pos, e.name, "find out whether it still exists: %v", err)
	case gone:
		d.dropped = append(d.dropped, e)
		d.Actions = append(d.Actions, plan.Action{Kind: plan.DropFromInventory, Cluster: e.name, ClusterID: e.id, Source: e.pos, Reason: "OCM no longer has the cluster"})
	case e.id == "":
		d.note(e.pos, e.name, "not-seen", "OCM does not list it, and without spec.id nothing can show that it is gone; its entry stays")
	default:
		d.note(e.pos, e.name, "not-seen", "OCM does not list it, but nothing shows that it is gone; its entry stays")
	}
}
