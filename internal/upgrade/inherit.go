package upgrade

import (
	"context"
	"fmt"
	"slices"

	"drover/internal/desired"
	"drover/internal/problem"
	"drover/internal/upgrade/observe"
	"drover/internal/upgrade/plan"
)

// findPublishers gives the rollout the histories that it inherits, whether or
// not their organizations are in this pass's scope.
func (o *orgPass) findPublishers(ctx context.Context, d *observe.Draft) {
	for _, id := range d.Inherit {
		org := o.Fleet.Org(id)
		if org == nil && o.Login != nil {
			org = &desired.Org{ID: id, Name: id, Env: o.Org.Env}
		}
		if d.ID.Kind == plan.ByLabels && !o.publishesBack(ctx, d, id, org) {
			continue
		}
		publisher := plan.Publisher{ID: plan.ID{Kind: d.ID.Kind, Env: org.Env.Name, OrgID: id, Addon: d.ID.Addon}, Name: org.Name}
		if publisher.History = o.atStart(ctx, publisher.ID); publisher.History.Failed() {
			d.Other = append(d.Other, o.failure(fmt.Errorf("inherit from %s: %s", org.Name, publisher.History.Failure)))
		}
		d.Publishers = append(d.Publishers, publisher)
	}
}

// publishesBack checks an inheritance set by label, and notes in the draft what is wrong with it.
func (o *orgPass) publishesBack(ctx context.Context, d *observe.Draft, id string, org *desired.Org) bool {
	invalid := func(format string, args ...any) bool {
		d.Settings = append(d.Settings, problem.New(problem.Pos{}, "organization "+o.Org.Name,
			"label %s: %s", desired.LabelInherit, fmt.Sprintf(format, args...)))
		return false
	}
	switch {
	case id == o.Org.ID:
		return invalid("it cannot inherit from itself")
	case org == nil:
		var ids []string
		for _, known := range o.Fleet.Orgs {
			ids = append(ids, known.ID)
		}
		return invalid("no organization file has the id %q%s", id, problem.Hint(id, ids))
	}
	var labels map[string]string
	client, err := o.discovery(ctx, org.Env)
	if err == nil {
		labels, err = client.OrgLabels(ctx, id)
	}
	if err != nil {
		d.Unread = append(d.Unread, o.failure(fmt.Errorf("read the labels of %s, which it inherits from: %w", org.Name, err)))
		return false
	}
	if !slices.Contains(desired.ParseOrgLabels(org.Name, labels).Publish, o.Org.ID) {
		return invalid("%s does not publish to it; add %s to that organization's label %s", id, o.Org.ID, desired.LabelPublish)
	}
	return true
}
