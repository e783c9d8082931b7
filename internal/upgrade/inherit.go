package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"drover/internal/desired"
	"drover/internal/problem"
	"drover/internal/rollout"
	"drover/internal/state"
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
		where, _, err := o.findHome(ctx, org, false)
		if err != nil {
			d.Unread = append(d.Unread, o.failure(fmt.Errorf("inherit from %s: %w", org.Name, err)))
			continue
		}
		publisher := plan.Publisher{
			ID: plan.ID{Kind: d.ID.Kind, Env: org.Env.Name, StoredEnv: where.Env, OrgID: id, Addon: d.ID.Addon}, Name: org.Name, Aliases: where.Names,
		}
		published := o.atStart(ctx, publisher.ID)
		publisher.History, publisher.Evidence = published.history, published.evidence.Value
		if now := o.Now(); o.isPresent(now) {
			publisher.History.Value, publisher.Evidence = rewind(publisher.History.Value, publisher.Evidence, now)
		}
		// Halts are read as late as can be: the sooner one is known, the better.
		publisher.Failures = storedFailures(ctx, o.Store, publisher.ID, where)
		if failure := cmp.Or(publisher.History.Failure, published.evidence.Failure, publisher.Failures.Failure); failure != "" {
			d.Other = append(d.Other, o.failure(fmt.Errorf("inherit from %s: %s", org.Name, failure)))
		}
		d.Publishers = append(d.Publishers, publisher)
	}
}

// publication is the soak that a rollout hands on.
type publication struct {
	history  plan.Fact[plan.History]
	evidence plan.Fact[plan.Evidence]
}

// atStart returns a rollout's soak as it was stored when the pass began. Its owner
// asks too before it writes, so that the order of organizations changes nothing.
func (p *pass) atStart(ctx context.Context, id plan.ID) publication {
	p.mu.Lock()
	read := p.published[id.Key()]
	if read == nil {
		read = sync.OnceValue(func() publication {
			// Other organizations get this answer too, so it must outlive the one that asked first.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWithin)
			defer cancel()
			var history plan.History
			_, err := state.Load(ctx, p.Store, id.Key(), &history)
			evidence, _, evidenceErr := loadEvidence(ctx, p.Store, id)
			return publication{plan.FactOf(history, err), plan.FactOf(evidence, evidenceErr)}
		})
		p.published[id.Key()] = read
	}
	p.mu.Unlock()
	return read()
}

// publishesBack checks an inheritance set by label, and notes in the draft what is wrong with it.
func (o *orgPass) publishesBack(ctx context.Context, d *observe.Draft, id string, org *desired.Org) bool {
	invalid := func(format string, args ...any) bool {
		d.Settings = append(d.Settings, problem.New(problem.Pos{}, "organization "+o.Org.Name,
			"label %s: %s", rollout.LabelInherit, fmt.Sprintf(format, args...)))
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
		return invalid("%s does not publish to it; add %s to that organization's label %s", id, o.Org.ID, rollout.LabelPublish)
	}
	return true
}
