// Package ordering gives, lifts and lists people's orders, for a command and for a running service alike.
package ordering

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"drover/internal/app/identity"
	"drover/internal/app/jobs"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/rollout"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

// Desk takes orders. Its functions return an error only for bad usage and for what the Signer may not do; other failures are in what they return.
type Desk struct {
	Upgrades *jobs.Upgrades
	// Store is that of a running service. Without it, each call opens the workspace's.
	Store state.Store
	// Signer, if set, is the person whom the service has verified. Orders bear their name, and need their permission.
	Signer *identity.Person

	// A Counter sets these. stored takes an answer to give meanwhile, and patience is how long a brake waits for the data.
	stored   func(*Outcome)
	patience time.Duration
}

// beforeBrake bounds what is read before a brake is stored.
func (d Desk) beforeBrake(ctx context.Context, order brake.Order, out *Outcome) (context.Context, context.CancelFunc) {
	if d.patience == 0 || out.DryRun || !brakes(order) {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, d.patience)
}

// permit returns an error that wraps identity.ErrForbidden, unless the order may be given or lifted at this desk.
func (d Desk) permit(order brake.Order) error {
	if d.Signer == nil {
		return nil
	}
	return d.Signer.May(order)
}

// Give dates an order, checks it against the fleet, stores it, and withdraws the bookings that it forbids.
func (d Desk) Give(ctx context.Context, request Request) (*Outcome, error) {
	if err := d.permit(brake.Order{Kind: request.Kind, Match: request.Match}); err != nil {
		return nil, err
	}
	if d.Signer != nil {
		request.By = d.Signer.Name
	}
	order, err := request.order(d.Upgrades.Workspace.Host.Now())
	if err != nil {
		return nil, err
	}
	order.Verified = d.Signer != nil
	out := d.newOutcome(request.DryRun)
	out.key = receiptKey(request.Key, request)
	if out.repeats(ctx, d.Store) {
		return out.close(nil)
	}
	if order.Covers.Has(brake.Upgrades) {
		return out.close(d.give(ctx, order, out))
	}
	return out.close(d.freezeDelivery(ctx, order, out))
}

// give stores a brake before it reads the fleet, so that no outage can keep it from
// being set. An order that lets something through is stored last, once it is known to be meant.
func (d Desk) give(ctx context.Context, order brake.Order, out *Outcome) error {
	reading, cancel := d.beforeBrake(ctx, order, out)
	defer cancel()
	input, unread := d.Upgrades.LatestInput(reading)
	if problem.IsUsage(unread) || unread != nil && (out.DryRun || !brakes(order)) {
		return unread
	}
	store, err := d.open(ctx, out)
	if err != nil {
		return err
	}
	defer d.close(store)
	e := d.begin(ctx, store, input, out)
	defer e.end(ctx)

	asGiven := order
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

	e.withdraw(ctx)
	if err := d.checkNames(ctx, asGiven, e.pass, out); err != nil {
		return err
	}
	advise(order, e.pass, out)
	if brakes(order) {
		return nil
	}
	return e.permit(ctx, order)
}

// brakes tells an order that only holds something from one that lets something through, as a skip does for later sectors.
func brakes(order brake.Order) bool {
	return order.Kind == brake.OrderFreeze || order.Kind == brake.OrderHalt
}

// freezeDelivery has nothing to withdraw. It reads the saas files only to catch a misspelt name.
func (d Desk) freezeDelivery(ctx context.Context, order brake.Order, out *Outcome) error {
	reading, cancel := d.beforeBrake(ctx, order, out)
	defer cancel()
	_, set, unread := jobs.LoadSaas(reading, d.Upgrades.Workspace)
	store, err := d.open(ctx, out)
	if err != nil {
		return err
	}
	defer d.close(store)
	if err := out.store(ctx, store, order); err != nil {
		return err
	}
	if unread == nil {
		out.previewTargets(order, set)
		return checkTargets(order.Match, set, out)
	}
	if namesTargets(order.Match) || out.DryRun {
		out.warn("the order's names are not checked: %v", unread)
	}
	return nil
}

// Lift takes an order back, and withdraws the bookings that needed it.
func (d Desk) Lift(ctx context.Context, request LiftRequest) (*Outcome, error) {
	out := d.newOutcome(request.DryRun)
	out.lifted = true
	if d.Signer != nil {
		request.By = d.Signer.Name
	}
	out.key = receiptKey(request.Key, request)
	if out.repeats(ctx, d.Store) {
		return out.close(nil)
	}
	if len(request.Reason) > MaxReason {
		return nil, problem.Usagef("--reason has more than %d bytes", MaxReason)
	}
	return out.close(d.lift(ctx, request, out))
}

func (d Desk) lift(ctx context.Context, request LiftRequest, out *Outcome) error {
	store, err := d.open(ctx, out)
	if err != nil {
		return err
	}
	defer d.close(store)
	given, _, err := orders.Load(ctx, store)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(given, func(o brake.Order) bool { return o.ID == request.ID })
	if i < 0 && d.Signer != nil && !d.Signer.Can(brake.OrderApprove) && !d.Signer.Can(brake.OrderHalt) {
		return d.permit(brake.Order{})
	}
	if i < 0 {
		return fmt.Errorf("%w: %q", orders.ErrNoSuchOrder, request.ID)
	}
	// An order never changes, and its id is not used again.
	if err := d.permit(given[i]); err != nil {
		return err
	}
	if out.DryRun {
		return d.previewLift(ctx, store, request, given[i], out)
	}
	order, err := d.remove(ctx, store, request, out)
	if err != nil || !slices.Contains([]brake.OrderKind{brake.OrderExpedite, brake.OrderResume, brake.OrderApprove}, order.Kind) {
		return err
	}
	input, err := d.Upgrades.LatestInput(ctx)
	if err != nil {
		out.warn("only the next pass can withdraw the bookings that needed it: %v", err)
		return nil
	}
	e := d.begin(ctx, store, input, out)
	e.withdraw(ctx)
	out.Problems = append(out.Problems, e.pass.AllProblems()...)
	return nil
}

func (d Desk) previewLift(ctx context.Context, draft state.Store, request LiftRequest, order brake.Order, out *Outcome) error {
	if order.Covers.Has(brake.Upgrades) {
		input, err := d.Upgrades.LatestInput(ctx)
		if err != nil {
			return err
		}
		defer d.begin(ctx, draft, input, out).end(ctx)
	}
	_, err := d.remove(ctx, draft, request, out)
	return err
}

func (d Desk) remove(ctx context.Context, store state.Store, request LiftRequest, out *Outcome) (brake.Order, error) {
	order, err := orders.LiftOnce(ctx, store, out.key, request.ID)
	if err == nil {
		out.record(ctx, store, journal.OfOrder(journal.OrderLifted, order, request.By, request.Reason, d.Upgrades.Workspace.Host.Now()))
	}
	return order, err
}

// open returns the state for an order; for a dry run, a draft of it.
func (d Desk) open(ctx context.Context, out *Outcome) (store state.Store, err error) {
	store = d.Store
	if store == nil {
		store, err = d.openOwn(ctx, out)
	}
	if err == nil && out.DryRun {
		store = state.NewDraft(store)
	}
	return store, err
}

// openOwn opens the workspace's state. A store that no pass has used is most likely not the one that
// the service reads, and an order there would stop nothing: that is an error by default, and a warning with --state.
func (d Desk) openOwn(ctx context.Context, out *Outcome) (state.Store, error) {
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
	store, err := w.StoreFor(ctx, !out.DryRun)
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
