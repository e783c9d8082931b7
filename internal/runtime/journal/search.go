package journal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

// Search is a part of a book. It is read a day at a time.
type Search struct {
	Store state.Store
	Book  Book
	// Since is included, and Until is not. A zero time is no bound.
	Since, Until time.Time
	// Wanted, if set, picks the entries. It is called concurrently.
	Wanted func(Entry) bool
	// Limit, if set, keeps only the latest so many.
	Limit int
}

// Each yields the entries, oldest first, until yield returns false. Of those with one id, only the first counts.
// A page that cannot be read is a problem, and the rest are yielded.
func (s Search) Each(ctx context.Context, yield func(*Entry) bool) problem.List {
	days, err := s.Book.days(ctx, s.Store, s.Since, s.Until)
	r := &reading{Search: s, unread: map[string]error{}}
	switch {
	case err != nil:
	case s.Limit > 0:
		err = r.latest(ctx, days, yield)
	default:
		err = r.scan(ctx, days, span{s.Since, s.Until}, idSet{}, yield)
	}
	var problems problem.List
	for _, key := range slices.Sorted(maps.Keys(r.unread)) {
		problems = append(problems, problem.Problem{Message: r.unread[key].Error()})
	}
	if err != nil {
		problems = append(problems, problem.Problem{Message: err.Error()})
	}
	return problems
}

// All returns the entries of a search that is small enough to hold.
func (s Search) All(ctx context.Context) (entries []Entry, problems problem.List) {
	problems = s.Each(ctx, func(e *Entry) bool {
		entries = append(entries, *e)
		return true
	})
	return entries, problems
}

// reading is a search under way.
type reading struct {
	Search
	// unread says, by key, why pages could not be read.
	unread map[string]error
}

// span is the time from since up to, but without, until. A zero time is no bound.
type span struct{ since, until time.Time }

func (s span) endsBy(t time.Time) bool { return !s.until.IsZero() && !t.Before(s.until) }

type idSet map[fingerprint]struct{}

func (s idSet) has(id fingerprint) bool {
	_, known := s[id]
	return known
}

func (s idSet) add(ids ...fingerprint) {
	for _, id := range ids {
		s[id] = struct{}{}
	}
}

// mark is an entry's place in the journal. It has the entry only if that is to be listed.
type mark struct {
	id    fingerprint
	at    time.Time
	rank  int
	entry *Entry
}

func markOf(e *Entry, listed bool) mark {
	m := mark{id: fingerprintOf(e.ID), at: e.At, rank: e.rank()}
	if listed {
		// A copy, so that it does not keep its whole page in memory.
		m.entry = new(*e)
	}
	return m
}

// ranks put causes before their effects within one instant.
var ranks = map[Kind]int{
	Started: 1, Finished: 2, Failed: 2, Stuck: 2, Cancelled: 2, CheckPassed: 3, CheckFailed: 3, Halted: 4, ApprovalWanted: 5,
	OrderGiven: 6, OrderLifted: 7, Withdrawn: 8, GateAgreed: 9, ChannelSwitched: 9,
}

func (e *Entry) rank() int {
	if e.Kind == Booked && e.Actor == ByDrover {
		return ranks[Withdrawn]
	}
	return ranks[e.Kind]
}

// inOrder yields the listed entries of some pages, but for those whose id has been seen. It reports whether to go on.
func inOrder(pages [][]mark, seen idSet, yield func(*Entry) bool) bool {
	marks := slices.Concat(pages...)
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.rank, b.rank)) })
	for _, m := range marks {
		if seen.has(m.id) {
			continue
		}
		seen.add(m.id)
		if m.entry != nil && !yield(m.entry) {
			return false
		}
	}
	return true
}

// scan yields the wanted entries of a span, and adds to seen every id that the days have before its end.
func (r *reading) scan(ctx context.Context, days []string, within span, seen idSet, yield func(*Entry) bool) error {
	for keys, err := range batches(ctx, r.Store, days) {
		if err != nil {
			return err
		}
		pages, earlier := make([][]mark, len(keys)), make([][]fingerprint, len(keys))
		err := r.eachPage(ctx, keys, func(i int, text []byte) (err error) {
			pages[i], earlier[i], err = r.marks(ctx, keys[i], text, within)
			return err
		})
		if err != nil {
			return err
		}
		for _, ids := range earlier {
			seen.add(ids...)
		}
		if !inOrder(pages, seen, yield) {
			break
		}
	}
	return nil
}

// marks returns a page's marks up to the end of a span or, if the whole page comes before the span, only its ids.
func (r *reading) marks(ctx context.Context, key string, text []byte, within span) (marks []mark, earlier []fingerprint, err error) {
	if date := r.Book.dateOf(key); date == dateAt(within.since) || date == dateAt(within.until) {
		switch o, ok := skim(key, text); {
		case ok && o.newest.Before(within.since):
			return nil, o.ids, nil
		case ok && within.endsBy(o.oldest):
			return nil, nil, nil
		}
	}
	entries, err := decode(ctx, r.Store, key, text)
	marks = make([]mark, 0, len(entries))
	for i := range entries {
		if e := &entries[i]; !within.endsBy(e.At) {
			marks = append(marks, markOf(e, !e.At.Before(within.since) && (r.Wanted == nil || r.Wanted(*e))))
		}
	}
	return marks, nil, err
}

// eachPage hands over the pages' texts side by side, and notes those that cannot be read. It fails only if ctx ends.
func (r *reading) eachPage(ctx context.Context, keys []string, use func(i int, text []byte) error) error {
	failures := make([]error, len(keys))
	parallel.Each(sideBySide, keys, func(i int, key string) {
		text, err := fetch(ctx, r.Store, key)
		if text != nil {
			err = use(i, text)
		}
		failures[i] = err
	})
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("read the journal: %w", err)
	}
	for i, err := range failures {
		if err != nil {
			r.unread[keys[i]] = err
		}
	}
	return nil
}
