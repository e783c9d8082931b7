// Package ordering gives, lifts and lists people's orders, for a command and for a running service alike.
package ordering

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"drover/internal/app/jobs"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/rollout"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/report"
)

// Desk takes orders. Its functions return an error only for bad usage; other failures are in what they return.
type Desk struct {
	Upgrades *jobs.Upgrades
	// Store is that of a running service. Without it, each call opens the workspace's.
	Store state.Store
}

// Give dates an order, checks it against the fleet, stores it, and withdraws the bookings that it forbids.
func (d Desk) Give(ctx context.Context, order brake.Order) (*Outcome, error) {
	order.At = d.Upgrades.Workspace.Host.Now().UTC()
	if order.Expired(order.At) {
		return nil, problem.Usagef("--until is %s, which has passed", timetext.When(order.Until))
	}
	if err := order.Check(); err != nil {
		return nil, problem.Usagef("%w", err)
	}
	give := d.give
	if !order.Covers.Has(brake.Upgrades) {
		give = d.freezeDelivery
	}
	out := &Outcome{Actions: []report.Action{}}
	err := give(ctx, order, out)
	if problem.IsUsage(err) {
		return nil, err
	}
	out.Problems = append(out.Problems, problem.Of(err)...).Sorted()
	return out, nil
}

// give stores a brake before it reads the fleet, so that no outage can keep it from
// being set. An order that lets something through is stored last, once it is known to be meant.
func (d Desk) give(ctx context.Context, order brake.Order, out *Outcome) error {
	input, unread := d.Upgrades.LatestInput(ctx)
	if problem.IsUsage(unread) || unread != nil && !brakes(order) {
		return unread
	}
	store, err := d.open(ctx, out)
	if err != nil {
		return err
	}
	defer d.close(store)
	asGiven, pass := order, &upgrade.Result{}
	defer func() { out.Problems = append(out.Problems, d.Upgrades.Chores(ctx, store, asGiven.At, pass)...) }()

	if len(order.Match.Orgs) == 0 && !order.Covers.Delivers() {
		order.Match.Orgs, err = scopeAsOrgs(d.Upgrades.Config.Scope, input, unread == nil)
		if err != nil {
			return err
		}
	}
	if brakes(order) {
		if err := out.store(ctx, store, order); err != nil {
			return err
		}
	}
	if unread != nil {
		return fmt.Errorf("the order is stored, but only the next pass can withdraw bookings: %w", unread)
	}

	pass = d.Upgrades.Reconciler(store).Brake(ctx, input)
	out.notePass(pass)
	if err := d.checkNames(ctx, asGiven, pass, out); err != nil || brakes(order) {
		return err
	}
	if pass.WrongClock() {
		return errors.New("the order is not stored, since it would bear a wrong time")
	}
	switch order.Kind {
	case brake.OrderResume:
		order, err = pass.Resume(order)
	case brake.OrderAccept:
		order, err = pass.Accept(order)
	}
	if err != nil {
		return err
	}
	return out.store(ctx, store, order)
}

// brakes tells an order that holds something from one that lets something through.
func brakes(order brake.Order) bool {
	return order.Kind == brake.OrderFreeze || order.Kind == brake.OrderHalt
}

// freezeDelivery has nothing to withdraw. It reads the saas files only to catch a misspelt name.
func (d Desk) freezeDelivery(ctx context.Context, order brake.Order, out *Outcome) error {
	_, set, unread := jobs.LoadSaas(ctx, d.Upgrades.Workspace)
	store, err := d.open(ctx, out)
	if err != nil {
		return err
	}
	defer d.close(store)
	if err := out.store(ctx, store, order); err != nil {
		return err
	}
	if unread == nil {
		return checkTargets(order.Match, set, out)
	}
	if namesTargets(order.Match) {
		out.warn("the order's names are not checked: %v", unread)
	}
	return nil
}

// Lift takes an order back, and withdraws the bookings that needed it.
func (d Desk) Lift(ctx context.Context, id, by, reason string) (*Outcome, error) {
	out := &Outcome{Actions: []report.Action{}, lifted: true}
	err := d.lift(ctx, id, by, reason, out)
	if problem.IsUsage(err) {
		return nil, err
	}
	out.Problems = append(problem.Of(err), out.Problems...)
	return out, nil
}

func (d Desk) lift(ctx context.Context, id, by, reason string, out *Outcome) error {
	store, err := d.open(ctx, out)
	if err != nil {
		return err
	}
	defer d.close(store)
	order, err := orders.Lift(ctx, store, id)
	if err != nil {
		return err
	}
	out.record(ctx, store, journal.OfOrder(journal.OrderLifted, order, by, reason, d.Upgrades.Workspace.Host.Now()))
	if order.Kind != brake.OrderExpedite && order.Kind != brake.OrderResume {
		return nil
	}
	input, err := d.Upgrades.LatestInput(ctx)
	if err != nil {
		out.warn("only the next pass can withdraw the bookings that needed it: %v", err)
		return nil
	}
	out.notePass(d.Upgrades.Reconciler(store).Brake(ctx, input))
	return nil
}

// open returns the state for an order. A store that no pass has used is most likely not the one that
// the service reads, and an order there would stop nothing: that is an error by default, and a warning with --state.
func (d Desk) open(ctx context.Context, out *Outcome) (state.Store, error) {
	if d.Store != nil {
		return d.Store, nil
	}
	w := d.Upgrades.Workspace
	unused := func(where any) error {
		return fmt.Errorf("no pass has run on the state at %s, so an order there would reach nobody; name the store with --state", where)
	}
	missing, err := w.MissingStateFile(ctx)
	if err != nil {
		return nil, err
	}
	if missing != "" && !w.NamesState() {
		return nil, unused(missing)
	}
	store, err := w.WriteStore(ctx)
	if err != nil {
		return nil, err
	}

	traces := []string{upgrade.HomesPrefix, rules.Key, manifest.Integration, "drover/locks/triggers"}
	for _, kind := range rollout.AllKinds() {
		traces = append(traces, kind.Integration()+"/")
	}
	if !lacksKeys(ctx, store, traces...) {
		return store, nil
	}
	// Earlier orders were given there on purpose.
	if !w.NamesState() && lacksKeys(ctx, store, "drover/locks/", orders.Key) {
		return nil, errors.Join(unused(store), store.Close())
	}
	out.warn("no pass has run on the state at %s, so an order there reaches nobody until one does; is that the service's --state?", store)
	return store, nil
}

// close leaves a service's store open.
func (d Desk) close(store state.Store) {
	if d.Store == nil {
		_ = store.Close()
	}
}

// lacksKeys reports whether the store is known to have no key with one of the prefixes.
func lacksKeys(ctx context.Context, store state.Store, prefixes ...string) bool {
	return !slices.ContainsFunc(prefixes, func(prefix string) bool {
		keys, err := store.List(ctx, prefix)
		return err != nil || len(keys) > 0
	})
}
