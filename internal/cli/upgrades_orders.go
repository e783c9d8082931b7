package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"drover/internal/brake"
	"drover/internal/brake/orders"
	"drover/internal/journal"
	"drover/internal/problem"
	"drover/internal/term"
	"drover/internal/upgrade/report"
)

type listedOrder struct {
	brake.Order
	Expired bool `json:"expired"`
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
			for _, o := range given {
				if expired := o.Expired(a.Now()); all || !expired {
					list.Orders = append(list.Orders, listedOrder{o, expired})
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
		if o.Expired {
			what = term.Cell{Text: what.Text + " (expired)", Color: term.Dim}
		}
		table.Add(term.Cell{Text: o.ID}, term.Cell{Text: brake.When(o.At)}, term.Cell{Text: o.By}, what, term.Cell{Text: o.Reason})
	}
	table.Write(w, style)
}

func (a *app) liftCommand() *cobra.Command {
	var source dataOptions
	var where storeOptions
	var by, reason nonEmpty
	lift := func(ctx context.Context, id string, out *orderOutcome) error {
		store, err := a.orderStore(ctx, &where, &source)
		if err != nil {
			return err
		}
		defer store.Close()
		lifted, err := orders.Lift(ctx, store, id)
		if err == nil {
			out.record(ctx, store, journal.OfOrder(journal.OrderLifted, lifted, a.author(by), string(reason), a.Now()))
		}
		return err
	}
	cmd := &cobra.Command{
		Use:     "lift ID",
		Short:   "Take an order back",
		Long:    "Take an order back. 'upgrades orders' lists the ids. The next pass acts on it.",
		Example: `  drover upgrades lift 3 --reason "The incident is over"`,
		Args:    arguments("ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			out := orderOutcome{Actions: []report.Action{}}
			err := lift(cmd.Context(), args[0], &out)
			if isUsage(err) {
				return err
			}
			out.Problems = append(problemsOf(err), out.Problems...)
			return a.show(view{json: asJSON(out), problems: out.Problems, text: func(w io.Writer, style term.Style) {
				if out.Order != nil {
					asLine("Lifted order %s: %s.", out.Order.ID, out.Order)(w, style)
				}
			}})
		},
	}
	source.declare(cmd)
	where.declare(cmd)
	declareAuthor(cmd, &by, &reason)
	return cmd
}
