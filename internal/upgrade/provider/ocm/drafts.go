package ocm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	api "drover/internal/client/ocm"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// ByLabels returns the rollout of the clusters that have their policy in labels.
func (o *Org) ByLabels(ctx context.Context) *provider.Draft {
	labels := desired.ParseOrgLabels(o.Org.Name, o.labels.Value)
	d := &provider.Draft{
		ID: o.id(plan.ByLabels), Settings: labels.Settings, Publishes: len(labels.Publish) > 0 || o.All.Inherit(o.Org),
		Problems: provider.Problems{Settings: labels.Problems}, Tell: o.tell,
	}
	found := o.labelled(labels.Settings)
	d.Providers = []provider.Provider{&clusters{o, found}}
	if len(found.Members) == 0 || !slices.Contains(o.Kinds, plan.ByLabels) {
		return d
	}
	for _, id := range labels.Inherit {
		if publisher := o.publisherByLabel(ctx, id, &d.Problems); publisher != nil {
			d.Inherits = append(d.Inherits, provider.Publisher{Org: publisher, Kinds: []plan.Kind{plan.ByLabels}})
		}
	}
	return d
}

// ByFile returns the rollout of the clusters that the organization's file lists.
func (o *Org) ByFile() *provider.Draft {
	d := o.FileDraft(plan.ByFile)
	d.Publishes = o.All.Inherit(o.Org)
	d.Providers = []provider.Provider{&clusters{o, o.Listed(o.Org.Clusters, true)}}
	return d
}

// FileDraft returns a rollout with the settings of the organization's file, and no provider yet.
func (o *Org) FileDraft(kind plan.Kind) *provider.Draft {
	d := &provider.Draft{ID: o.id(kind), Settings: o.Org.Settings, Problems: provider.Problems{Settings: o.Org.SettingsProblems}}
	for _, publisher := range o.Org.Inherits {
		d.Inherits = append(d.Inherits, provider.Publisher{Org: publisher, Kinds: []plan.Kind{kind}})
	}
	return d
}

func (o *Org) id(kind plan.Kind) plan.ID {
	return plan.ID{Kind: kind, Env: o.Org.Env.Name, OrgID: o.Org.ID, Stream: plan.OpenShift}
}

// publisherByLabel checks an inheritance that a label sets. Where something is wrong with it, it notes that and returns nil.
func (o *Org) publisherByLabel(ctx context.Context, id string, problems *provider.Problems) *desired.Org {
	invalid := func(format string, args ...any) *desired.Org {
		problems.Settings = append(problems.Settings, o.Org.Problem("label %s: %s", rollout.LabelInherit, fmt.Sprintf(format, args...)))
		return nil
	}
	publisher := o.All.Org(id)
	if publisher == nil && o.All.FromLogin {
		publisher = &desired.Org{ID: id, Name: id, Env: o.Org.Env}
	}
	switch {
	case id == o.Org.ID:
		return invalid("it cannot inherit from itself")
	case publisher == nil:
		var ids []string
		for _, known := range o.All.Orgs {
			ids = append(ids, known.ID)
		}
		return invalid("no organization file has the id %q%s", id, problem.Hint(id, ids))
	}

	var labels map[string]string
	client, err := o.access.Client(ctx, publisher.Env, nil)
	if err == nil {
		labels, err = client.OrgLabels(o.Lane(ctx), id)
	}
	if err != nil {
		problems.Unread = append(problems.Unread, o.Org.Problem("read the labels of %s, which it inherits from: %v", publisher.Name, err))
		return nil
	}
	if !slices.Contains(desired.ParseOrgLabels(publisher.Name, labels).Publish, o.Org.ID) {
		return invalid("%s does not publish to it; add %s to that organization's label %s", id, o.Org.ID, rollout.LabelPublish)
	}
	return publisher
}

// tell puts invalid labels into the service log of a cluster that they stop, since its owners may never see drover's output.
func (o *Org) tell(ctx context.Context, m *plan.Member, settings string) error {
	var lines []string
	if settings != "" {
		lines = append(lines, "No cluster of this organization is upgraded until its labels are corrected: "+settings)
	}
	if m.Invalid != "" {
		lines = append(lines, "This cluster is not upgraded until its labels are corrected: "+m.Invalid)
	}
	_, err := o.Discovery.LogOnce(o.Lane(ctx), api.ServiceLog{
		ClusterUUID: m.ExternalID, Service: plan.ByLabels.Integration(), Severity: "Moderate",
		Summary: "Cluster upgrade policy validation errors", Description: strings.Join(lines, "\n"),
	})
	return err
}
