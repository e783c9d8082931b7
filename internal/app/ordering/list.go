package ordering

import (
	"context"
	"fmt"
	"io"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
)

// List is the orders that are stored, oldest first.
type List struct {
	Orders   []Listed     `json:"orders"`
	Problems problem.List `json:"problems"`
}

// Listed is an order, and whether it still counts.
type Listed struct {
	brake.Order
	Expired bool `json:"expired"`
	// EndedBy is the id of the resume that has ended a halt.
	EndedBy string `json:"endedBy,omitempty"`
}

// List returns the orders that have not expired, or all.
func (d Desk) List(ctx context.Context, all bool) (List, error) {
	given, err := d.load(ctx)
	if problem.IsUsage(err) {
		return List{}, err
	}
	list := List{Orders: []Listed{}, Problems: problem.Of(err)}
	for i, order := range given {
		listed := Listed{Order: order, Expired: order.Expired(d.Upgrades.Workspace.Host.Now())}
		if resume := order.EndedBy(given[i+1:]); resume != nil {
			listed.EndedBy = resume.ID
		}
		if all || !listed.Expired {
			list.Orders = append(list.Orders, listed)
		}
	}
	return list, nil
}

func (d Desk) load(ctx context.Context) (given []brake.Order, err error) {
	store := d.Store
	if store == nil {
		store, err = d.Upgrades.Workspace.ViewStore(ctx)
		if err != nil {
			return nil, err
		}
		defer store.Close()
	}
	given, _, err = orders.Load(ctx, store)
	return given, err
}

// Write prints the list as text, less its problems.
func (l List) Write(w io.Writer, style term.Style) {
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
