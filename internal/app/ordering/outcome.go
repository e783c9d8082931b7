package ordering

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"drover/internal/app/identity"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/report"
)

// Outcome is what came of giving or lifting an order.
type Outcome struct {
	// Order is nil where nothing was stored, or in a dry run, where nothing would be.
	Order   *brake.Order    `json:"order"`
	Actions []report.Action `json:"actions"`
	DryRun  bool            `json:"dryRun,omitempty"`
	// Changes are those of a dry run, and Targets counts the saas targets that its freeze of delivery would cover.
	Changes []Change `json:"changes,omitzero"`
	Targets int      `json:"targets,omitempty"`
	// Outlook comes with an order for the fast lane.
	Outlook  *Outlook     `json:"outlook,omitempty"`
	Problems problem.List `json:"problems"`

	// Err is what ended the work, if anything did. It is among the Problems too.
	Err error `json:"-"`

	lifted bool
	// key is that of the request's receipt.
	key string
	// locked is set once the work has asked for the organizations' locks.
	locked bool
	// stored, if set, is told of the order as soon as it is stored or lifted.
	stored func(*Outcome)
}

func (d Desk) newOutcome(dryRun bool) *Outcome {
	return &Outcome{Actions: []report.Action{}, DryRun: dryRun, stored: d.stored}
}

// close takes in the error that ended the work, unless it is one of usage or of permission.
func (out *Outcome) close(err error) (*Outcome, error) {
	if problem.IsUsage(err) || errors.Is(err, identity.ErrForbidden) {
		return nil, err
	}
	out.Err = err
	out.Problems = append(problem.Of(err), out.Problems...).Sorted()
	return out, nil
}

// Write prints the outcome as text, less its problems.
func (out *Outcome) Write(w io.Writer, style term.Style) {
	switch {
	case out.Order == nil:
	case out.DryRun && out.lifted:
		fmt.Fprintln(w, term.Safe(fmt.Sprintf("Would lift order %s: %s.", out.Order.ID, out.Order)))
	case out.DryRun:
		fmt.Fprintln(w, style.Paint(term.Bold, fmt.Sprintf("Would give order %s: %s.", out.Order.ID, out.Order)))
	case out.lifted:
		fmt.Fprintln(w, term.Safe(fmt.Sprintf("Lifted order %s: %s.", out.Order.ID, out.Order)))
	default:
		fmt.Fprintln(w, style.Paint(term.Bold, fmt.Sprintf("Order %s: %s.", out.Order.ID, out.Order)))
	}
	report.WriteActions(w, style, slices.Values(out.Actions))
	if out.Changes != nil {
		writeChanges(w, style, out.Changes)
	}
	if out.Targets > 0 {
		fmt.Fprintf(w, "It would cover %s of saas files.\n", term.Count(out.Targets, "target"))
	}
	if out.Outlook != nil {
		out.Outlook.write(w, style)
	}
	if out.DryRun {
		fmt.Fprintln(w, "This was a dry run: nothing is stored, booked or withdrawn.")
	}
}

func (out *Outcome) previewTargets(order brake.Order, set *saas.Set) {
	if !out.DryRun {
		return
	}
	for _, f := range set.Files {
		for _, t := range f.Targets {
			if order.Match.Picks(t.Delivery()) {
				out.Targets++
			}
		}
	}
}

func (out *Outcome) store(ctx context.Context, store state.Store, order brake.Order) error {
	order, err := orders.GiveOnce(ctx, store, out.key, order)
	if err == nil {
		out.record(ctx, store, journal.OfOrder(journal.OrderGiven, order, order.By, order.Reason, order.At))
	}
	return err
}

// repeats reports a request that has been carried out already, and gives its order.
func (out *Outcome) repeats(ctx context.Context, store state.Store) bool {
	if store == nil {
		return false
	}
	// Where the orders cannot be read, the work that follows says so.
	order, done, _ := orders.Done(ctx, store, out.key)
	if done {
		out.Order = &order
		out.warn("this request was carried out before, and its first answer is not repeated; `drover upgrades status` shows the bookings, and warns of a misspelt name")
	}
	return done
}

// record notes an order that has taken effect, whatever becomes of its entry.
func (out *Outcome) record(ctx context.Context, store state.Store, entry journal.Entry) {
	out.Order = entry.Order
	if out.stored != nil && !out.DryRun {
		out.stored(out.interim())
	}
	out.Problems = append(out.Problems, problem.Of(journal.Append(ctx, store, entry))...)
}

// interim is the answer for an order that is stored, while the rest of its work is slow. The work goes on to change the original.
func (out *Outcome) interim() *Outcome {
	early := &Outcome{Order: out.Order, Actions: slices.Clone(out.Actions), Problems: slices.Clone(out.Problems), lifted: out.lifted}
	early.warn("that is stored, and counts from now on, but the fleet is slow to answer, so bookings may still stand; " +
		"the service goes on withdrawing them, and `drover upgrades status` shows them, and warns of a misspelt name")
	return early
}

func (out *Outcome) warn(format string, args ...any) {
	out.Problems = append(out.Problems, problem.Warn(problem.Pos{}, "", format, args...))
}

// howToLift ends a message about a slip in an order, which may have been stored already.
func (out *Outcome) howToLift() string {
	if out.Order == nil || out.DryRun {
		return ""
	}
	return ". The order stands; to take it back: drover upgrades lift " + out.Order.ID
}
