package ocm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	pageSize = 100
	maxPages = 10_000
	// listAttempts is how often a list that shifts between its pages is read before giving up.
	listAttempts = 3
)

var errShifted = errors.New("the list is incomplete or changed while it was read")

// item is an element of a list, as OCM sends it.
type item interface{ key() string }

// ref is an object of which only the id is read.
type ref struct {
	ID string `json:"id"`
}

func (r ref) key() string { return r.ID }

type page[T item] struct {
	Kind  string `json:"kind"`
	Page  *int   `json:"page"`
	Total *int   `json:"total"`
	Items []T    `json:"items"`
}

// decode accepts a list that lacks any of its fields, but not a reply that lacks them all.
func (p *page[T]) decode(body []byte) error {
	if err := json.Unmarshal(body, p); err != nil {
		return fmt.Errorf("not a list: %w", err)
	}
	if p.Kind == "Error" || p.Items == nil && p.Total == nil && p.Page == nil && !strings.HasSuffix(p.Kind, "List") {
		return errors.New("not a list")
	}
	return nil
}

// pager reads one collection.
type pager[T item] struct {
	client *Client
	path   string
	query  url.Values
}

// listAll returns every item of a collection once, or an error.
func listAll[T item](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	p := pager[T]{c, path, query}
	for attempt := 1; ; attempt++ {
		items, err := p.all(ctx)
		if !errors.Is(err, errShifted) {
			return items, err
		}
		if attempt == listAttempts {
			return nil, fmt.Errorf("GET %s: %w", path, err)
		}
	}
}

func (p pager[T]) page(ctx context.Context, number, size int) (page[T], error) {
	query := url.Values{"page": {strconv.Itoa(number)}, "size": {strconv.Itoa(size)}}
	maps.Copy(query, p.query)
	var result page[T]
	err := p.client.do(ctx, call{method: http.MethodGet, path: p.path, query: query, read: result.decode})
	return result, err
}

func (p pager[T]) all(ctx context.Context) ([]T, error) {
	first, err := p.page(ctx, 1, pageSize)
	if err != nil {
		return nil, err
	}
	if first.Total == nil || *first.Total < len(first.Items) {
		return p.walk(ctx, first.Items)
	}
	items, total := first.Items, *first.Total
	if len(items) > 0 && len(items) < total {
		if items, err = p.fanOut(ctx, items, total); err != nil {
			return nil, err
		}
	}
	if items = distinct(items); len(items) != total {
		return nil, fmt.Errorf("%w: got %d of %d items", errShifted, len(items), total)
	}
	return items, nil
}

// fanOut reads the later pages side by side. It asks for pages as long as the first one
// turned out, since a server may cap the size silently.
func (p pager[T]) fanOut(ctx context.Context, first []T, total int) ([]T, error) {
	size := len(first)
	if total/size >= maxPages {
		return nil, p.tooLong()
	}
	rest, err := gather(ctx, p.client, (total-1)/size, func(ctx context.Context, i int) ([]T, error) {
		next, err := p.page(ctx, i+2, size)
		if err == nil && next.Total != nil && *next.Total != total {
			err = fmt.Errorf("%w: its total went from %d to %d", errShifted, total, *next.Total)
		}
		return next.Items, err
	})
	return append(first, rest...), err
}

// walk reads a list that has no usable total, up to its first empty page.
func (p pager[T]) walk(ctx context.Context, items []T) ([]T, error) {
	size := len(items)
	if size == 0 {
		return nil, nil
	}
	for number := 2; number <= maxPages; number++ {
		next, err := p.page(ctx, number, min(size, pageSize))
		if err != nil {
			return nil, err
		}
		before := len(items)
		items = distinct(append(items, next.Items...))
		// A collection that is not paged at all answers every page with the same items.
		unpaged := number == 2 && size != pageSize && len(next.Items) == size && len(items) == size
		if len(next.Items) == 0 || unpaged {
			return items, nil
		}
		if len(items) != before+len(next.Items) {
			return nil, fmt.Errorf("%w: page %d repeats an item", errShifted, number)
		}
	}
	return nil, p.tooLong()
}

func (p pager[T]) tooLong() error {
	return fmt.Errorf("GET %s: the list has over %d pages", p.path, maxPages)
}

// distinct drops repeats in place. Items without an id cannot be told apart, and all stay.
func distinct[T item](items []T) []T {
	seen := make(map[string]bool, len(items))
	kept := items[:0]
	for _, it := range items {
		if key := it.key(); key == "" || !seen[key] {
			seen[key] = true
			kept = append(kept, it)
		}
	}
	return kept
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
