// Package orders keeps people's orders in the state.
package orders

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/rules"
	"drover/internal/runtime/state"
)

const (
	// Key is where the orders are stored, all in one document, so that one read sees them all.
	Key    = "drover/orders"
	format = 1
	// attempts bounds how often a change is made again after someone else's. In a burst of orders, one may lose to all the others.
	attempts = 100
	// expiredKept is how long an expired order is still listed.
	expiredKept = 30 * 24 * time.Hour
)

// ErrNoSuchOrder is returned, wrapped, for an id that no order has.
var ErrNoSuchOrder = errors.New("no such order")

type document struct {
	Format int `json:"format"`
	// Last is the highest id so far, so that none is used twice.
	Last     int           `json:"last"`
	Orders   []brake.Order `json:"orders"`
	Receipts []receipt     `json:"receipts,omitempty"`
}

func load(ctx context.Context, store state.Store) (d document, revision state.Revision, err error) {
	revision, err = state.LoadOwn(ctx, store, Key, format, &d)
	if err != nil {
		return document{}, "", fmt.Errorf("read the orders: %w", err)
	}
	return d, revision, nil
}

// Load returns the orders as they were given, oldest first.
func Load(ctx context.Context, store state.Store) ([]brake.Order, state.Revision, error) {
	d, revision, err := load(ctx, store)
	return d.Orders, revision, err
}

// Book joins a tree's rules with the remembered ones and the stored orders; with keep, the rules are remembered too.
// The problems are those that matter to delivery. What cannot be read holds everything.
func Book(ctx context.Context, store state.Store, tree *appinterface.Tree, keep bool) (brake.Book, problem.List) {
	found, _ := rules.Load(tree)
	recalled, problems := rules.Recall(ctx, store, rules.Files(tree), keep)
	book := brake.Book{Rules: append(found, recalled...)}
	given, _, err := Load(ctx, store)
	if err != nil {
		book.Unreadable = err.Error()
	}
	book.Orders = given
	if !slices.ContainsFunc(recalled, brake.Rule.Delivers) {
		problems = slices.DeleteFunc(problems, func(p problem.Problem) bool { return p.File != "" })
	}
	return book, append(problems, book.DeliveryProblems()...).Sorted()
}

// Prune removes the orders that expired long ago. The clock must be known to be right.
func Prune(ctx context.Context, store state.Store, now time.Time) error {
	stale := func(o brake.Order) bool { return o.Expired(now.Add(-expiredKept)) }
	given, _, err := Load(ctx, store)
	if err != nil || !slices.ContainsFunc(given, stale) {
		return err
	}
	return change(ctx, store, func(d *document) error {
		d.Orders = slices.DeleteFunc(d.Orders, stale)
		return nil
	})
}

// Give stores an order, and returns it with its id.
func Give(ctx context.Context, store state.Store, o brake.Order) (brake.Order, error) {
	return GiveOnce(ctx, store, "", o)
}

// GiveOnce is Give for a request that may be repeated under its key.
func GiveOnce(ctx context.Context, store state.Store, key string, o brake.Order) (brake.Order, error) {
	if err := o.Check(); err != nil {
		return o, fmt.Errorf("the order is not valid: %w", err)
	}
	return once(ctx, store, key, func(d *document) (brake.Order, error) {
		d.Last++
		o.ID = strconv.Itoa(d.Last)
		d.Orders = append(d.Orders, o)
		return o, nil
	})
}

// Lift removes an order, and returns it.
func Lift(ctx context.Context, store state.Store, id string) (brake.Order, error) {
	return LiftOnce(ctx, store, "", id)
}

// LiftOnce is Lift for a request that may be repeated under its key.
func LiftOnce(ctx context.Context, store state.Store, key, id string) (brake.Order, error) {
	return once(ctx, store, key, func(d *document) (brake.Order, error) {
		i := slices.IndexFunc(d.Orders, func(o brake.Order) bool { return o.ID == id })
		if i < 0 {
			return brake.Order{}, fmt.Errorf("%w: %q", ErrNoSuchOrder, id)
		}
		lifted := d.Orders[i]
		d.Orders = slices.Delete(d.Orders, i, i+1)
		return lifted, nil
	})
}

func change(ctx context.Context, store state.Store, edit func(*document) error) error {
	for attempt := 1; ; attempt++ {
		d, revision, err := load(ctx, store)
		if err != nil {
			return err
		}
		if err := edit(&d); err != nil {
			return err
		}
		d.Format = format
		switch _, err = state.Save(ctx, store, Key, d, revision); {
		case err == nil:
			return nil
		case !errors.Is(err, state.ErrConflict) || attempt == attempts:
			return fmt.Errorf("store the orders: %w", err)
		}
	}
}
