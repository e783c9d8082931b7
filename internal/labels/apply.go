package labels

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"drover/internal/client/ocm"
	"drover/internal/data/datarepo"
	"drover/internal/labels/plan"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
)

// edit previews or proposes a unit's change to its file, and gives the inventory actions its outcome.
func (p *Pass) edit(ctx context.Context, change *datarepo.Change, r *UnitResult) {
	if change == nil {
		return
	}
	repo, err := p.in.Repo()
	switch {
	case err != nil && len(change.Edits) == 0:
		// With no repository there is no request to close either.
		return
	case err != nil && !p.apply:
		r.Problems = append(r.Problems, problem.Warn(r.pos, r.subject(), "apply cannot edit this file: %v", err))
		return
	}
	var outcome datarepo.Outcome
	if err == nil {
		outcome, err = p.propose(ctx, repo, *change)
	}
	status := plan.Failed
	if err != nil {
		r.fail(r.pos, r.subject(), "change the file: %v", err)
	} else {
		status = statusOf(outcome.State)
		if outcome.State != datarepo.Unchanged {
			r.Edits = append(r.Edits, Edit{File: r.pos.File, Outcome: outcome})
		}
	}
	for i, a := range r.Actions {
		if !a.Kind.OnLabel() {
			r.Actions[i].Status = status
		}
	}
}

func (p *Pass) propose(ctx context.Context, repo datarepo.Repo, change datarepo.Change) (datarepo.Outcome, error) {
	if !p.apply {
		return repo.Preview(ctx, change)
	}
	p.engine.editing.Lock()
	defer p.engine.editing.Unlock()
	return repo.Propose(ctx, change)
}

func statusOf(state datarepo.State) plan.Status {
	switch state {
	case datarepo.Planned:
		return plan.Planned
	case datarepo.Opened, datarepo.Updated, datarepo.Written:
		return plan.Done
	}
	// A request is open already, or was merged after the data was loaded.
	return plan.Requested
}

// addTidying closes the requests for files that no longer ask for any. A part with no files
// needs no repository, and a file that cannot be read may be the one that a request is for.
func (p *Pass) addTidying(part Part, label string, titles []string) {
	o := p.engine.Options
	if !p.apply || len(titles) == 0 || len(p.in.Tree.Broken) > 0 || o.Env != "" || len(o.OrgIDs)+len(o.ExcludeOrgIDs) > 0 {
		return
	}
	p.Units = append(p.Units, Unit{Part: part, Key: string(part) + ":requests", name: "old requests", work: func(ctx context.Context, r *UnitResult) {
		repo, unusable := p.in.Repo()
		if unusable != nil {
			return
		}
		p.engine.editing.Lock()
		defer p.engine.editing.Unlock()
		closed, err := repo.CloseOthers(ctx, label, func(title string) bool { return slices.Contains(titles, title) })
		for _, outcome := range closed {
			r.Edits = append(r.Edits, Edit{Outcome: outcome})
		}
		if err != nil {
			r.fail(problem.Pos{}, repo.String(), "close the requests for files that are gone: %v", err)
		}
	}})
}

// waitRule reports whether a write must wait because an earlier one failed.
type waitRule func(a, failed plan.Action) bool

// write carries out a unit's label actions. Each owner's go in order, and clusters go side
// by side, but never past a write to their organization.
func (p *Pass) write(ctx context.Context, client *ocm.Client, r *UnitResult, waits waitRule) {
	if !p.apply {
		return
	}
	w := writer{client: client, waits: waits, actions: r.Actions, errs: make([]error, len(r.Actions)), failed: map[string][]plan.Action{}}
	for start := 0; start < len(r.Actions); {
		end, onOrg := start, r.Actions[start].SubscriptionID == ""
		for end < len(r.Actions) && (r.Actions[end].SubscriptionID == "") == onOrg {
			end++
		}
		w.stretch(ctx, start, end)
		start = end
	}
	for i, a := range r.Actions {
		if w.errs[i] != nil {
			r.fail(a.Source, a.Subject(), "%v", w.errs[i])
		}
	}
}

type writer struct {
	client  *ocm.Client
	waits   waitRule
	actions []plan.Action
	errs    []error
	// failed is by subscription, with the organization under "". It changes only between stretches.
	failed map[string][]plan.Action
}

func (w *writer) stretch(ctx context.Context, start, end int) {
	byOwner := map[string][]int{}
	for i := start; i < end; i++ {
		if a := w.actions[i]; a.Kind.OnLabel() {
			byOwner[a.SubscriptionID] = append(byOwner[a.SubscriptionID], i)
		}
	}
	parallel.Each(ocm.DefaultConcurrency, slices.Collect(maps.Keys(byOwner)), func(_ int, owner string) {
		w.inOrder(ctx, byOwner[owner], slices.Concat(w.failed[""], w.failed[owner]))
	})
	for i := start; i < end; i++ {
		if a := w.actions[i]; w.errs[i] != nil {
			w.failed[a.SubscriptionID] = append(w.failed[a.SubscriptionID], a)
		}
	}
}

func (w *writer) inOrder(ctx context.Context, indexes []int, failed []plan.Action) {
	for _, i := range indexes {
		a := &w.actions[i]
		if first := slices.IndexFunc(failed, func(f plan.Action) bool { return w.waits != nil && w.waits(*a, f) }); first >= 0 {
			a.Status, a.Reason = plan.Skipped, fmt.Sprintf("it waits for %s of %s", failed[first].Key, failed[first].Subject())
			continue
		}
		a.Status = plan.Done
		w.errs[i] = w.send(ctx, *a)
		if w.errs[i] != nil {
			a.Status = plan.Failed
			failed = append(failed, *a)
		}
	}
}

func (w *writer) send(ctx context.Context, a plan.Action) (err error) {
	owner, verb := ocm.Owner{OrgID: a.OrgID, SubscriptionID: a.SubscriptionID}, "set"
	if a.Kind == plan.DeleteLabel {
		verb, err = "delete", w.client.DeleteLabel(ctx, owner, a.Key)
	} else {
		err = w.client.SetLabel(ctx, owner, a.Key, a.Value, a.Old != nil)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", verb, a.Key, err)
	}
	return nil
}
