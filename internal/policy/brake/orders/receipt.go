package orders

import (
	"context"
	"slices"

	"drover/internal/policy/brake"
	"drover/internal/runtime/state"
)

// receiptsKept is how many requests are remembered. A retry comes within minutes.
const receiptsKept = 100

// receipt says that a request has given or lifted an order. It is stored in the same write, so a retry can never act twice.
type receipt struct {
	Key   string      `json:"key"`
	Order brake.Order `json:"order"`
}

func (d *document) receipt(key string) (order brake.Order, found bool) {
	i := slices.IndexFunc(d.Receipts, func(r receipt) bool { return r.Key == key })
	if i < 0 {
		return order, false
	}
	return d.Receipts[i].Order, true
}

// once makes an edit, unless a request with this key has made it. An empty key is for a request that is not retried.
func once(ctx context.Context, store state.Store, key string, edit func(*document) (brake.Order, error)) (order brake.Order, err error) {
	err = change(ctx, store, func(d *document) (err error) {
		var done bool
		if order, done = d.receipt(key); done {
			return nil
		}
		order, err = edit(d)
		if key != "" {
			d.Receipts = append(d.Receipts[max(0, len(d.Receipts)+1-receiptsKept):], receipt{key, order})
		}
		return err
	})
	return order, err
}

// Done returns the order that a request with this key has given or lifted, if one has.
func Done(ctx context.Context, store state.Store, key string) (order brake.Order, done bool, err error) {
	if key == "" {
		return order, false, nil
	}
	d, _, err := load(ctx, store)
	order, done = d.receipt(key)
	return order, done, err
}
