package ocm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// maxFailedReadings is how often a list may come out incomplete, or unlike the reading before, until it is given up.
const maxFailedReadings = 3

var errShifted = errors.New("the list is incomplete or changed while it was read")

// item is an element of a list, as OCM sends it.
type item interface{ key() string }

// ref is an object of which only the id is read.
type ref struct {
	ID string `json:"id"`
}

func (r ref) key() string { return r.ID }

// listAll returns every item of a collection once, or an error. Where OCM refuses the order
// that the query asks for, it reads the collection without one.
func listAll[T item](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	asked := listing[T]{client: c, path: path, query: query}
	if !query.Has("order") && !query.Has("orderBy") {
		return asked.read(ctx)
	}
	kind := collectionKind(path)
	if _, refused := c.orderRefused.Load(kind); !refused {
		items, err := asked.read(ctx)
		if statusOf(err) != http.StatusBadRequest {
			return items, err
		}
	}
	items, err := asked.withoutOrder().read(ctx)
	if err != nil {
		// The order may not have been what OCM minded, so the next call asks for it again.
		c.orderRefused.Delete(kind)
		return nil, err
	}
	c.orderRefused.Store(kind, true)
	return items, nil
}

// collectionKind is the same for a collection of every owner, such as each cluster's node pools.
func collectionKind(collection string) string {
	service, rest, _ := strings.Cut(collection, "/v1/")
	top, _, _ := strings.Cut(rest, "/")
	return service + " " + top + " " + path.Base(rest)
}

// listing is one query of a collection.
type listing[T item] struct {
	client *Client
	path   string
	query  url.Values
	// orderRefused is set where the pages may come in any order, against the caller's wish.
	orderRefused bool
}

func (l listing[T]) withoutOrder() listing[T] {
	l.query = maps.Clone(l.query)
	l.query.Del("order")
	l.query.Del("orderBy")
	l.orderRefused = true
	return l
}

// read reads the list until a reading is sure to be whole, or two of them agree.
func (l listing[T]) read(ctx context.Context) ([]T, error) {
	var earlier *reading[T]
	for failed := 0; ; {
		r := &reading[T]{list: l, seen: map[string]bool{}}
		err := r.readPages(ctx)
		switch {
		case errors.Is(err, errShifted):
		case err != nil:
			return nil, err
		case r.sure():
			return r.items, nil
		case earlier == nil:
			earlier = r
			continue
		case r.agrees(earlier):
			return r.items, nil
		default:
			earlier = r
			err = fmt.Errorf("%w: no two readings agree", errShifted)
		}
		failed++
		if failed == maxFailedReadings {
			return nil, fmt.Errorf("GET %s: %w", l.path, err)
		}
	}
}

// gather runs n reads side by side and joins their results in order. The first error ends it.
func gather[T any](ctx context.Context, c *Client, n int, read func(context.Context, int) ([]T, error)) ([]T, error) {
	parts := make([][]T, n)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.cfg.Limiter.most)
	for i := range n {
		group.Go(func() (err error) {
			parts[i], err = read(ctx, i)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(parts...), nil
}

// convert turns what OCM sent into what callers see.
func convert[From, To any](items []From, to func(From) To) []To {
	result := make([]To, len(items))
	for i, it := range items {
		result[i] = to(it)
	}
	return result
}
