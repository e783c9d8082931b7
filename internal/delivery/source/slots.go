package source

import "context"

// slots bounds the requests in flight to one kind of server.
type slots chan struct{}

func within[V any](ctx context.Context, s slots, request func() (V, error)) (V, error) {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		return request()
	case <-ctx.Done():
		var none V
		return none, ctx.Err()
	}
}
