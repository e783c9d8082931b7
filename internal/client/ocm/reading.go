package ocm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
)

const (
	pageSize = 100

	// The limits of one list. 10,000 clusters take 100 pages.
	maxItems     = 100_000
	maxPages     = 10_000
	maxListBytes = 256 << 20
)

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

// reading is one go through the pages of a list.
type reading[T item] struct {
	list listing[T]
	// items has no repeats, and seen has their ids.
	items []T
	seen  map[string]bool
	// onePage is set if all items came in one reply, and counted if there are as many as OCM's total.
	onePage, counted bool
	bytes            atomic.Int64
}

// sure reports whether the reading needs no second one to bear it out.
func (r *reading[T]) sure() bool { return r.onePage || r.counted && !r.list.orderRefused }

func (r *reading[T]) agrees(other *reading[T]) bool {
	return len(r.items) == len(other.items) && maps.Equal(r.seen, other.seen)
}

// add keeps the items that are new, and returns their number. Items without an id cannot be told apart, and all stay.
func (r *reading[T]) add(items []T) (added int) {
	for _, it := range items {
		if key := it.key(); key == "" || !r.seen[key] {
			r.seen[key] = true
			r.items = append(r.items, it)
			added++
		}
	}
	return added
}

func (r *reading[T]) page(ctx context.Context, number, size int) (page[T], error) {
	query := url.Values{"page": {strconv.Itoa(number)}, "size": {strconv.Itoa(min(size, pageSize))}}
	maps.Copy(query, r.list.query)
	var result page[T]
	err := r.list.client.do(ctx, call{method: http.MethodGet, path: r.list.path, query: query, read: func(body []byte) error {
		r.bytes.Add(int64(len(body)))
		return result.decode(body)
	}})
	if r.bytes.Load() > maxListBytes {
		return page[T]{}, r.tooLong(maxListBytes>>20, "MiB")
	}
	return result, err
}

func (r *reading[T]) tooLong(limit int, unit string) error {
	return fmt.Errorf("GET %s: the list has over %d %s", r.list.path, limit, unit)
}

// readPages asks for later pages as long as the first one turned out, since a server may cap the size silently.
func (r *reading[T]) readPages(ctx context.Context) error {
	first, err := r.page(ctx, 1, pageSize)
	if err != nil {
		return err
	}
	size := len(first.Items)
	r.add(first.Items)
	// The total beside a full page may count that page alone.
	if first.Total == nil || *first.Total < size || *first.Total == size && size >= pageSize {
		return r.walk(ctx, 2, size)
	}
	total := *first.Total
	r.onePage = total == size
	if size > 0 && size < total {
		// The last of these pages is the first that the total leaves short or empty.
		last := total/size + 1
		if err := r.fanOut(ctx, last, size, total); err != nil {
			return err
		}
		if len(r.items) > total {
			return r.walk(ctx, last+1, size)
		}
	}
	if len(r.items) != total {
		return fmt.Errorf("%w: got %d of %d items", errShifted, len(r.items), total)
	}
	r.counted = true
	return nil
}

// fanOut reads the pages from the second to the last side by side.
func (r *reading[T]) fanOut(ctx context.Context, last, size, total int) error {
	switch {
	case total > maxItems:
		return r.tooLong(maxItems, "items")
	case last > maxPages:
		return r.tooLong(maxPages, "pages")
	}
	rest, err := gather(ctx, r.list.client, last-1, func(ctx context.Context, i int) ([]T, error) {
		next, err := r.page(ctx, i+2, size)
		if err == nil && len(next.Items) > 0 && next.Total != nil && *next.Total != total {
			err = fmt.Errorf("%w: its total went from %d to %d", errShifted, total, *next.Total)
		}
		return next.Items, err
	})
	r.add(rest)
	return err
}

// walk reads on in a list that has no usable total, up to its first empty page.
func (r *reading[T]) walk(ctx context.Context, from, size int) error {
	if size == 0 {
		r.onePage = true
		return nil
	}
	for number := from; number <= maxPages; number++ {
		next, err := r.page(ctx, number, size)
		if err != nil {
			return err
		}
		added := r.add(next.Items)
		// A collection that is not paged at all answers every page with the same items.
		unpaged := number == 2 && size != pageSize && len(next.Items) == size && added == 0
		switch {
		case len(next.Items) == 0 || unpaged:
			r.onePage = number == 2
			return nil
		case added < len(next.Items):
			return fmt.Errorf("%w: page %d repeats an item", errShifted, number)
		case len(r.items) > maxItems:
			return r.tooLong(maxItems, "items")
		}
	}
	return r.tooLong(maxPages, "pages")
}
