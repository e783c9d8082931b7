package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

const (
	day = 24 * time.Hour
	// sideBySide is how many pages are read at once.
	sideBySide = 16
)

// Reader reads the journal, and keeps the pages of its last read, since they never change.
// It is safe for concurrent use.
type Reader struct {
	Store state.Store
	Book  Book

	mu    sync.Mutex
	pages map[string][]Entry
}

// Read returns the entries from one time up to, but without, another, oldest first. A zero
// time sets no bound. A page that cannot be read is a problem, and the rest are returned.
func (r *Reader) Read(ctx context.Context, from, until time.Time) ([]Entry, problem.List) {
	keys, err := r.Book.pages(ctx, r.Store, from, until)
	if err != nil {
		return nil, problem.List{{Message: err.Error()}}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	pages, failures := make([][]Entry, len(keys)), make([]error, len(keys))
	parallel.Each(sideBySide, keys, func(i int, key string) {
		pages[i] = r.pages[key]
		if pages[i] == nil {
			pages[i], failures[i] = Page(ctx, r.Store, key)
		}
	})
	var problems problem.List
	r.pages = map[string][]Entry{}
	for i, key := range keys {
		r.pages[key] = pages[i]
		if failures[i] != nil {
			problems = append(problems, problem.Problem{Message: failures[i].Error()})
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(inOrder(slices.Concat(pages...)), func(e Entry) bool {
		repeat := seen[e.ID]
		seen[e.ID] = true
		return repeat || e.At.Before(from) || !until.IsZero() && !e.At.Before(until)
	}), problems
}

// inOrder sorts by time, and within one instant puts causes before their effects.
func inOrder(entries []Entry) []Entry {
	rank := map[Kind]int{
		Started: 1, Finished: 2, Failed: 2, Stuck: 2, Cancelled: 2, CheckPassed: 3, CheckFailed: 3, Halted: 4, ApprovalWanted: 5,
		OrderGiven: 6, OrderLifted: 7, Withdrawn: 8, GateAgreed: 9, ChannelSwitched: 9,
	}
	place := func(e Entry) int {
		if e.Kind == Booked && e.Actor == ByDrover {
			return 8
		}
		return rank[e.Kind]
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(place(a), place(b))) })
	return entries
}

// Pages returns the keys of the upgrades' pages for the days from one time to another.
func Pages(ctx context.Context, store state.Store, from, until time.Time) ([]string, error) {
	return Upgrades.pages(ctx, store, from, until)
}

func (b Book) pages(ctx context.Context, store state.Store, from, until time.Time) ([]string, error) {
	first, last := from.UTC().Format(time.DateOnly), "9999"
	if !until.IsZero() {
		last = until.UTC().Format(time.DateOnly)
	}
	// The two dates' common beginning narrows the listing.
	common := 0
	for common < len(last) && first[common] == last[common] {
		common++
	}
	keys, err := store.List(ctx, b.prefix()+first[:common])
	if err != nil {
		return nil, fmt.Errorf("list the journal: %w", err)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return b.dateOf(key) < first || b.dateOf(key) > last }), nil
}

func (b Book) dateOf(key string) string {
	date, _, _ := strings.Cut(strings.TrimPrefix(key, b.prefix()), "/")
	return date
}

// Page returns the entries of one page.
func Page(ctx context.Context, store state.Store, key string) ([]Entry, error) {
	var p page
	if _, err := state.LoadOwn(ctx, store, key, format, &p); err != nil {
		return nil, err
	}
	return p.Entries, nil
}
