package upgrade

import (
	"context"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake/orders"
)

// readOrders reports whether they differ from what was read before. Once they
// could not be read, they stay so for the rest of the pass.
func (o *orgPass) readOrders(ctx context.Context) (changed bool) {
	book := &o.result.Book
	if book.Unreadable != "" {
		return false
	}
	given, revision, err := orders.Load(ctx, o.pass.store)
	if err != nil {
		book.Unreadable = err.Error()
		o.note(problem.New(problem.Pos{}, "", "%v; nothing is booked until they can be read", err))
		return true
	}
	changed = revision != o.ordersAt
	for _, order := range given {
		if err := order.Check(); err != nil && changed && order.Match.Reaches(o.result.Subject()) {
			o.note(problem.New(problem.Pos{}, order.Source(), "%v; nothing that it covers is booked until it is lifted", err))
		}
	}
	book.Orders, o.ordersAt = given, revision
	return changed
}

func (r *rolloutPass) ordersChanged(ctx context.Context) bool {
	if ctx.Err() != nil || !r.org.readOrders(ctx) {
		return false
	}
	r.meetNeighbours()
	return true
}
