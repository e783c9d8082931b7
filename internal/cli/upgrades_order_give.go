package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strings"

	"drover/internal/brake"
	"drover/internal/brake/orders"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/saas"
	"drover/internal/journal"
	"drover/internal/problem"
	"drover/internal/state"
	"drover/internal/term"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// orderOutcome is what came of giving or lifting an order.
type orderOutcome struct {
	// Order is nil where nothing was stored.
	Order    *brake.Order    `json:"order"`
	Actions  []report.Action `json:"actions"`
	Problems problem.List    `json:"problems"`
}

func (a *app) author(by nonEmpty) string {
	name := cmp.Or(string(by), a.Getenv("USER"))
	if name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return "unknown"
}

func (a *app) giveOrder(ctx context.Context, o *orderOptions) error {
	out := orderOutcome{Actions: []report.Action{}}
	err := a.carryOut(ctx, o, &out)
	if isUsage(err) {
		return err
	}
	out.Problems = append(out.Problems, problemsOf(err)...).Sorted()
	return a.show(view{text: out.write, json: asJSON(out), problems: out.Problems})
}

// carryOut stores a brake before it reads the fleet, so that no outage can keep it from
// being set. An order that lets something through is stored last, once it is known to be meant.
func (a *app) carryOut(ctx context.Context, o *orderOptions, out *orderOutcome) error {
	order, brakes := o.order, o.order.Kind == brake.OrderFreeze || o.order.Kind == brake.OrderHalt
	if !order.Covers.Has(brake.Upgrades) {
		return a.freezeDelivery(ctx, o, out)
	}
	r, input, unread := a.prepare(ctx, &o.fleet.fleetOptions)
	if isUsage(unread) || unread != nil && !brakes {
		return unread
	}
	store, err := a.orderStore(ctx, &o.fleet.store, &o.fleet.data)
	if err != nil {
		return err
	}
	defer store.Close()
	defer func() { out.Problems = append(out.Problems, a.chores(ctx, store, &o.fleet.notify, o.order.At)...) }()
	if len(order.Match.Orgs) == 0 && !order.Covers.Delivers() {
		if order.Match.Orgs, err = scopeAsOrgs(o.fleet.scope, input, unread == nil); err != nil {
			return err
		}
	}
	if brakes {
		if err := out.store(ctx, store, order); err != nil {
			return err
		}
	}
	if unread != nil {
		return fmt.Errorf("the order is stored, but only the next pass can withdraw bookings: %w", unread)
	}
	r.Store, r.LockWait = store, o.fleet.lockWait
	result := r.Brake(ctx, input)
	out.Actions, out.Problems = slices.AppendSeq(out.Actions, report.Actions(result)), append(out.Problems, result.AllProblems()...)
	if strangers := strings.Join(result.Strangers(order.Match), "; "); strangers != "" && result.Complete() && !order.Covers.Delivers() {
		if brakes {
			return fmt.Errorf("%s. The order stands; to take it back: drover upgrades lift %s", strangers, out.Order.ID)
		}
		return errors.New(strangers)
	}
	if brakes {
		return nil
	}
	if order.Kind == brake.OrderResume {
		if order, err = result.Resume(order); err != nil {
			return err
		}
	}
	return out.store(ctx, store, order)
}

// freezeDelivery has nothing to withdraw. It reads the saas files only to catch a misspelt name.
func (a *app) freezeDelivery(ctx context.Context, o *orderOptions, out *orderOutcome) error {
	_, set, unread := a.loadSaas(ctx, &o.fleet.data)
	store, err := a.orderStore(ctx, &o.fleet.store, &o.fleet.data)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := out.store(ctx, store, o.order); err != nil || unread != nil {
		return err
	}
	for _, f := range set.Files {
		if slices.ContainsFunc(f.Targets, func(t *saas.Target) bool { return o.order.Match.Picks(t.Delivery()) }) {
			return nil
		}
	}
	return fmt.Errorf("no target of a saas file matches. The order stands; to take it back: drover upgrades lift %s", out.Order.ID)
}

// scopeAsOrgs keeps an order to the organizations that flags such as --ocm-env narrow a run to.
func scopeAsOrgs(scope upgrade.Scope, input upgrade.Input, known bool) (ids []string, err error) {
	if !known || input.Login != nil || scope.Env == "" && len(scope.ExcludeOrgIDs)+len(scope.OrgIDs) == 0 {
		return scope.OrgIDs, nil
	}
	for _, org := range input.Orgs() {
		ids = append(ids, org.ID)
	}
	if len(ids) == 0 {
		return nil, errors.New("no organization is in the scope of --ocm-env, --org-id and --exclude-org-id")
	}
	return ids, nil
}

func (out *orderOutcome) store(ctx context.Context, store state.Store, order brake.Order) error {
	order, err := orders.Give(ctx, store, order)
	if err == nil {
		out.record(ctx, store, journal.OfOrder(journal.OrderGiven, order, order.By, order.Reason, order.At))
	}
	return err
}

// record notes an order that has taken effect, whatever becomes of its entry.
func (out *orderOutcome) record(ctx context.Context, store state.Store, entry journal.Entry) {
	out.Order = entry.Order
	out.Problems = append(out.Problems, problemsOf(journal.Append(ctx, store, entry))...)
}

// orderStore opens the state for an order. A default store that no pass has used is most
// likely not the one that the service reads, and an order there would stop nothing.
func (a *app) orderStore(ctx context.Context, o *storeOptions, source *dataOptions) (state.Store, error) {
	unused := func(where any) error {
		return fmt.Errorf("no pass has run on the state at %s, so an order there would reach nobody; name the store with --state", where)
	}
	if o.explicit() {
		return a.writeStore(ctx, o, source)
	}
	p, err := a.findStore(ctx, o, source)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(p.path); !p.shared() && errors.Is(err, fs.ErrNotExist) {
		return nil, unused(p.path)
	}
	store, err := a.writeStore(ctx, o, source)
	if err != nil {
		return nil, err
	}
	prefixes := []string{"drover/locks/", orders.Key, manifest.Integration}
	for _, kind := range plan.Kinds() {
		prefixes = append(prefixes, kind.Integration()+"/")
	}
	for _, prefix := range prefixes {
		if keys, err := store.List(ctx, prefix); err != nil {
			return nil, errors.Join(err, store.Close())
		} else if len(keys) > 0 {
			return store, nil
		}
	}
	return nil, errors.Join(unused(store), store.Close())
}

func (out orderOutcome) write(w io.Writer, style term.Style) {
	if out.Order != nil {
		fmt.Fprintln(w, style.Paint(term.Bold, fmt.Sprintf("Order %s: %s.", out.Order.ID, out.Order)))
	}
	report.WriteActions(w, style, slices.Values(out.Actions))
}
