package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade/report"
)

type listedOrder struct {
	brake.Order
	Expired bool `json:"expired"`
	// EndedBy is the id of the resume that has ended a halt.
	EndedBy string `json:"endedBy,omitempty"`
}

type orderList struct {
	Orders   []listedOrder `json:"orders"`
	Problems problem.List  `json:"problems"`
}

func (a *app) ordersCommand() *cobra.Command {
	var source dataOptions
	var where storeOptions
	var all bool
	cmd := &cobra.Command{
		Use:   "orders",
		Short: "List the freezes, halts, resumes and expedites that people have ordered",
		Long: `List the freezes, halts, resumes and expedites that people have ordered.
Halts that failures have set, and the freezes of rules, are in 'upgrades status'.`,
		Example: "  drover upgrades orders --state s3://fleet",
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			given, err := a.loadOrders(cmd.Context(), &where, &source)
			if isUsage(err) {
				return err
			}
			list := orderList{Orders: []listedOrder{}, Problems: problemsOf(err)}
			for i, o := range given {
				listed := listedOrder{Order: o, Expired: o.Expired(a.Now())}
				if resume := o.EndedBy(given[i+1:]); resume != nil {
					listed.EndedBy = resume.ID
				}
				if all || !listed.Expired {
					list.Orders = append(list.Orders, listed)
				}
			}
			return a.show(view{text: list.write, json: asJSON(list), problems: list.Problems})
		},
	}
	source.declare(cmd)
	where.declare(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "also list orders that have expired")
	return cmd
}

func (a *app) loadOrders(ctx context.Context, where *storeOptions, source *dataOptions) ([]brake.Order, error) {
	store, exists, err := a.readStore(ctx, where, source)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	if !exists {
		a.notef("There is no state at %s yet.", store)
	}
	given, _, err := orders.Load(ctx, store)
	return given, err
}

func (l orderList) write(w io.Writer, style term.Style) {
	if len(l.Orders) == 0 {
		if !l.Problems.Failed() {
			fmt.Fprintln(w, "No order is in force.")
		}
		return
	}
	table := term.NewTable("ID", "GIVEN", "BY", "ORDER", "REASON")
	for _, o := range l.Orders {
		what := term.Cell{Text: o.String()}
		switch {
		case o.Expired:
			what = term.Cell{Text: what.Text + " (expired)", Color: term.Dim}
		case o.EndedBy != "":
			what = term.Cell{Text: what.Text + " (ended by order " + o.EndedBy + ")", Color: term.Dim}
		}
		table.Add(term.Cell{Text: o.ID}, term.Cell{Text: timetext.When(o.At)}, term.Cell{Text: o.By}, what, term.Cell{Text: o.Reason})
	}
	table.Write(w, style)
}

func (a *app) liftCommand() *cobra.Command {
	var fleet applyOptions
	var by, reason nonEmpty
	cmd := &cobra.Command{
		Use:   "lift ID",
		Short: "Take an order back",
		Long: `Take an order back. 'upgrades orders' lists the ids.
Lifting an expedite or a resume withdraws the bookings that needed it.`,
		Example: `  drover upgrades lift 3 --reason "The incident is over"`,
		Args:    arguments("ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := fleet.check(a.Getenv); err != nil {
				return err
			}
			out := orderOutcome{Actions: []report.Action{}}
			err := a.lift(cmd.Context(), &fleet, args[0], a.author(by), string(reason), &out)
			if isUsage(err) {
				return err
			}
			out.Problems = append(problemsOf(err), out.Problems...)
			return a.show(view{json: asJSON(out), problems: out.Problems, text: func(w io.Writer, style term.Style) {
				if out.Order != nil {
					asLine("Lifted order %s: %s.", out.Order.ID, out.Order)(w, style)
				}
				report.WriteActions(w, style, slices.Values(out.Actions))
			}})
		},
	}
	fleet.declare(cmd)
	declareAuthor(cmd, &by, &reason)
	return cmd
}

func (a *app) lift(ctx context.Context, o *applyOptions, id, by, reason string, out *orderOutcome) error {
	store, err := a.orderStore(ctx, &o.store, &o.data, out)
	if err != nil {
		return err
	}
	defer store.Close()
	lifted, err := orders.Lift(ctx, store, id)
	if err != nil {
		return err
	}
	out.record(ctx, store, journal.OfOrder(journal.OrderLifted, lifted, by, reason, a.Now()))
	if lifted.Kind != brake.OrderExpedite && lifted.Kind != brake.OrderResume {
		return nil
	}

	r, input, err := a.prepare(ctx, &o.fleetOptions)
	if err != nil {
		out.warn("only the next pass can withdraw the bookings that needed it: %v", err)
		return nil
	}
	r.Store, r.LockWait = store, o.lockWait
	out.notePass(r.Brake(ctx, input))
	return nil
}
