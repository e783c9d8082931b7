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

	"drover/internal/delivery/manifest"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/policy/brake/rules"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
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
	store, err := a.orderStore(ctx, &o.fleet.store, &o.fleet.data, out)
	if err != nil {
		return err
	}
	defer store.Close()
	result := &upgrade.Result{}
	defer func() {
		out.Problems = append(out.Problems, a.chores(ctx, store, &o.fleet.notify, o.order.At, result)...)
	}()

	if len(order.Match.Orgs) == 0 && !order.Covers.Delivers() {
		order.Match.Orgs, err = scopeAsOrgs(o.fleet.scope, input, unread == nil)
		if err != nil {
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
	result = r.Brake(ctx, input)
	out.notePass(result)
	if err := a.checkNames(ctx, o, result, out); err != nil || brakes {
		return err
	}
	if result.WrongClock() {
		return errors.New("the order is not stored, since it would bear a wrong time")
	}
	if order.Kind == brake.OrderResume {
		order, err = result.Resume(order)
		if err != nil {
			return err
		}
	}
	return out.store(ctx, store, order)
}

func (out *orderOutcome) notePass(result *upgrade.Result) {
	out.Actions = slices.AppendSeq(out.Actions, report.Actions(result))
	out.Problems = append(out.Problems, result.AllProblems()...)
}

func (out *orderOutcome) warn(format string, args ...any) {
	out.Problems = append(out.Problems, problem.Warn(problem.Pos{}, "", format, args...))
}

// standing ends a message about a slip in an order, which may have been stored already.
func (out *orderOutcome) standing() string {
	if out.Order == nil {
		return ""
	}
	return ". The order stands; to take it back: drover upgrades lift " + out.Order.ID
}

// checkNames points out what an order names and nothing has. A version may be still to come, so it is only warned of.
func (a *app) checkNames(ctx context.Context, o *orderOptions, result *upgrade.Result, out *orderOutcome) error {
	if !result.Complete() {
		return nil
	}
	order := o.order
	if order.Kind == brake.OrderHalt || order.Kind == brake.OrderExpedite {
		if unknown := result.UnknownVersion(order); unknown != "" {
			out.warn("%s%s", unknown, out.standing())
		}
	}
	if !order.Covers.Delivers() {
		if strangers := result.UnknownNames(order.Match); len(strangers) > 0 {
			return errors.New(strings.Join(strangers, "; ") + out.standing())
		}
		return nil
	}

	// A cluster may be one that only services are deployed to.
	if _, set, err := a.loadSaas(ctx, &o.fleet.data); err == nil {
		order.Match = unmatched(order.Match, set)
	}
	for _, stranger := range result.UnknownNames(order.Match) {
		out.warn("%s%s", stranger, out.standing())
	}
	return nil
}

// unmatched returns those of a selector's names that no target of a saas file has.
func unmatched(match brake.Selector, set *saas.Set) brake.Selector {
	var left brake.Selector
	left.Clusters, left.Environments, left.SaasFiles = slices.Clone(match.Clusters), slices.Clone(match.Environments), slices.Clone(match.SaasFiles)
	drop := func(names []string, name string) []string {
		return slices.DeleteFunc(names, func(other string) bool { return other == name })
	}
	for _, f := range set.Files {
		for _, t := range f.Targets {
			d := t.Delivery()
			left.Clusters, left.Environments, left.SaasFiles = drop(left.Clusters, d.Cluster), drop(left.Environments, d.Environment), drop(left.SaasFiles, d.SaasFile)
		}
	}
	return left
}

// freezeDelivery has nothing to withdraw. It reads the saas files only to catch a misspelt name.
func (a *app) freezeDelivery(ctx context.Context, o *orderOptions, out *orderOutcome) error {
	_, set, unread := a.loadSaas(ctx, &o.fleet.data)
	store, err := a.orderStore(ctx, &o.fleet.store, &o.fleet.data, out)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := out.store(ctx, store, o.order); err != nil {
		return err
	}

	match := o.order.Match
	named := len(match.Clusters)+len(match.Environments)+len(match.SaasFiles) > 0
	if unread != nil {
		if named {
			out.warn("the order's names are not checked: %v", unread)
		}
		return nil
	}
	if left := unmatched(match, set); len(left.Clusters)+len(left.Environments)+len(left.SaasFiles) > 0 {
		out.warn("no target of a saas file has %s", left)
	}
	for _, f := range set.Files {
		if slices.ContainsFunc(f.Targets, func(t *saas.Target) bool { return match.Picks(t.Delivery()) }) {
			return nil
		}
	}
	return errors.New("no target of a saas file matches" + out.standing())
}

// scopeAsOrgs keeps an order to the organizations that flags such as --ocm-env narrow a run to.
func scopeAsOrgs(scope upgrade.Scope, input upgrade.Input, known bool) (ids []string, err error) {
	if !known || input.Fleet.FromLogin || scope.Env == "" && len(scope.ExcludeOrgIDs)+len(scope.OrgIDs) == 0 {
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

// orderStore opens the state for an order. A store that no pass has used is most likely not the one that
// the service reads, and an order there would stop nothing: that is an error by default, and a warning with --state.
func (a *app) orderStore(ctx context.Context, o *storeOptions, source *dataOptions, out *orderOutcome) (state.Store, error) {
	unused := func(where any) error {
		return fmt.Errorf("no pass has run on the state at %s, so an order there would reach nobody; name the store with --state", where)
	}
	p, err := a.findStore(ctx, o, source)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(p.path); !o.explicit() && !p.shared() && errors.Is(err, fs.ErrNotExist) {
		return nil, unused(p.path)
	}
	store, err := a.writeStore(ctx, o, source)
	if err != nil {
		return nil, err
	}

	traces := []string{upgrade.HomesPrefix, rules.Key, manifest.Integration, "drover/locks/triggers"}
	for _, kind := range plan.Kinds() {
		traces = append(traces, kind.Integration()+"/")
	}
	used, err := hasKey(ctx, store, traces...)
	if err == nil && !used && !o.explicit() {
		// Earlier orders were given there on purpose.
		if given, _ := hasKey(ctx, store, "drover/locks/", orders.Key); !given {
			return nil, errors.Join(unused(store), store.Close())
		}
	}
	if err == nil && !used {
		out.warn("no pass has run on the state at %s, so an order there reaches nobody until one does; is that the service's --state?", store)
	}
	return store, nil
}

// hasKey reports whether any key of the store has one of the prefixes.
func hasKey(ctx context.Context, store state.Store, prefixes ...string) (bool, error) {
	for _, prefix := range prefixes {
		if keys, err := store.List(ctx, prefix); err != nil || len(keys) > 0 {
			return len(keys) > 0, err
		}
	}
	return false, nil
}

func (out orderOutcome) write(w io.Writer, style term.Style) {
	if out.Order != nil {
		fmt.Fprintln(w, style.Paint(term.Bold, fmt.Sprintf("Order %s: %s.", out.Order.ID, out.Order)))
	}
	report.WriteActions(w, style, slices.Values(out.Actions))
}
