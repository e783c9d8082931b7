package ordering

import (
	"context"
	"fmt"
	"io"
	"slices"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/report"
)

// Outcome is what came of giving or lifting an order.
type Outcome struct {
	// Order is nil where nothing was stored.
	Order    *brake.Order    `json:"order"`
	Actions  []report.Action `json:"actions"`
	Problems problem.List    `json:"problems"`

	lifted bool
}

// Write prints the outcome as text, less its problems.
func (out *Outcome) Write(w io.Writer, style term.Style) {
	switch {
	case out.Order == nil:
	case out.lifted:
		fmt.Fprintln(w, term.Safe(fmt.Sprintf("Lifted order %s: %s.", out.Order.ID, out.Order)))
	default:
		fmt.Fprintln(w, style.Paint(term.Bold, fmt.Sprintf("Order %s: %s.", out.Order.ID, out.Order)))
	}
	report.WriteActions(w, style, slices.Values(out.Actions))
}

func (out *Outcome) store(ctx context.Context, store state.Store, order brake.Order) error {
	order, err := orders.Give(ctx, store, order)
	if err == nil {
		out.record(ctx, store, journal.OfOrder(journal.OrderGiven, order, order.By, order.Reason, order.At))
	}
	return err
}

// record notes an order that has taken effect, whatever becomes of its entry.
func (out *Outcome) record(ctx context.Context, store state.Store, entry journal.Entry) {
	out.Order = entry.Order
	out.Problems = append(out.Problems, problem.Of(journal.Append(ctx, store, entry))...)
}

func (out *Outcome) notePass(pass *upgrade.Result) {
	out.Actions = slices.AppendSeq(out.Actions, report.Actions(pass))
	out.Problems = append(out.Problems, pass.AllProblems()...)
}

func (out *Outcome) warn(format string, args ...any) {
	out.Problems = append(out.Problems, problem.Warn(problem.Pos{}, "", format, args...))
}

// howToLift ends a message about a slip in an order, which may have been stored already.
func (out *Outcome) howToLift() string {
	if out.Order == nil {
		return ""
	}
	return ". The order stands; to take it back: drover upgrades lift " + out.Order.ID
}
