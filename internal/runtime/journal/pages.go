package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/parallel"
	"drover/internal/runtime/state"
)

const (
	day = 24 * time.Hour
	// sideBySide is how many days are listed, or pages read, at once.
	sideBySide = 16
)

// Pages returns the keys of the upgrades' pages for the days from one time to another.
func Pages(ctx context.Context, store state.Store, from, until time.Time) ([]string, error) {
	return Upgrades.pages(ctx, store, from, until)
}

func (b Book) pages(ctx context.Context, store state.Store, from, until time.Time) ([]string, error) {
	return b.within(from, until, func(prefix string) ([]string, error) { return store.List(ctx, prefix) })
}

// days returns the folders of the days from one time to another that have pages, oldest first.
func (b Book) days(ctx context.Context, store state.Store, from, until time.Time) ([]string, error) {
	return b.within(from, until, func(prefix string) ([]string, error) { return state.Folders(ctx, store, prefix) })
}

func (b Book) within(from, until time.Time, list func(prefix string) ([]string, error)) ([]string, error) {
	first, last := dateAt(from), "9999"
	if !until.IsZero() {
		last = dateAt(until)
	}
	// The two dates' common beginning narrows the listing.
	common := 0
	for common < len(last) && first[common] == last[common] {
		common++
	}
	keys, err := list(b.prefix() + first[:common])
	if err != nil {
		return nil, fmt.Errorf("list the journal: %w", err)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return b.dateOf(key) < first || b.dateOf(key) > last }), nil
}

func dateAt(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func (b Book) dateOf(key string) string {
	date, _, _ := strings.Cut(strings.TrimPrefix(key, b.prefix()), "/")
	return date
}

// batches yields the keys of the days' pages, in the order of the days. A batch is one whole day, or
// several quiet ones, so that a store with slow answers is still asked for many pages at once.
func batches(ctx context.Context, store state.Store, days []string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for width := 1; len(days) > 0; {
			listed, err := listDays(ctx, store, days[:min(width, len(days))])
			if err != nil {
				yield(nil, err)
				return
			}
			days, width = days[len(listed):], min(2*width, sideBySide)
			var batch []string
			for i, keys := range listed {
				batch = append(batch, keys...)
				if len(keys) >= sideBySide {
					width = 1
				}
				if len(batch) < sideBySide && i < len(listed)-1 {
					continue
				}
				if !yield(batch, nil) {
					return
				}
				batch = nil
			}
		}
	}
}

func listDays(ctx context.Context, store state.Store, days []string) ([][]string, error) {
	keys, failures := make([][]string, len(days)), make([]error, len(days))
	parallel.Each(sideBySide, days, func(i int, folder string) { keys[i], failures[i] = store.List(ctx, folder) })
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return nil, fmt.Errorf("list the journal: %w", failures[i])
	}
	return keys, nil
}

// Page returns the entries of one page.
func Page(ctx context.Context, store state.Store, key string) ([]Entry, error) {
	text, err := fetch(ctx, store, key)
	if text == nil {
		return nil, err
	}
	return decode(ctx, store, key, text)
}

// fetch returns a page's text. It is nil for one that cannot be read, or was pruned after it was listed.
func fetch(ctx context.Context, store state.Store, key string) ([]byte, error) {
	doc, err := store.Get(ctx, key)
	switch {
	case errors.Is(err, state.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("state %s: key %q: %w", store, key, err)
	case doc.Value == nil:
		return []byte{}, nil
	}
	return doc.Value, nil
}

// decode goes over a sound page once. LoadOwn, which would do so twice, reads any other again and says what is wrong.
func decode(ctx context.Context, store state.Store, key string, text []byte) ([]Entry, error) {
	var sound, again page
	if json.Unmarshal(text, &sound) == nil && sound.Format == format {
		return sound.Entries, nil
	}
	if _, err := state.LoadOwn(ctx, store, key, format, &again); err != nil {
		return nil, err
	}
	return again.Entries, nil
}
