package journal_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/order"
	"drover/internal/runtime/state"
)

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// kindsInOrder are some kinds, as they follow each other within one instant.
var kindsInOrder = []journal.Kind{journal.Started, journal.Finished, journal.Halted, journal.OrderGiven}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// untidyJournal has pages that overlap in time, repeats at other times, and some pages that were saved again by other means.
func untidyJournal(t *testing.T, random *rand.Rand, days int) state.Store {
	store := state.NewMemory()
	for range 150 {
		at := newYear.Add(-time.Duration(random.IntN(24*days)) * time.Hour)
		entries := make([]journal.Entry, 1+random.IntN(10))
		for i := range entries {
			e := journal.Entry{
				ID: fmt.Sprint(random.IntN(1500)), At: at.Add(time.Duration(random.IntN(3)-1) * 5 * time.Hour), Kind: kindsInOrder[random.IntN(4)],
				Cluster: fmt.Sprint("c", random.IntN(30)), Why: fmt.Sprintf(`{"id":"%d","at":"`, random.Int()),
			}
			if e.Kind == journal.OrderGiven {
				e.Order = &order.Order{ID: "7", At: newYear.AddDate(1, 0, 0)}
			}
			if random.IntN(50) == 0 {
				e.ID = fmt.Sprintf(`<"%d">`, random.IntN(5))
			}
			entries[i] = e
		}
		must(t, journal.Append(t.Context(), store, entries...))
	}
	keys, err := store.List(t.Context(), journal.Prefix)
	must(t, err)
	for i := 0; i < len(keys); i += 9 {
		doc, err := store.Get(t.Context(), keys[i])
		must(t, err)
		_, err = store.Put(t.Context(), keys[i], bytes.Replace(doc.Value, []byte(`{"id"`), []byte(`{ "id"`), 1), doc.Revision)
		must(t, err)
	}
	return store
}

// plainly answers a search by reading all of its days.
func plainly(t *testing.T, s journal.Search) (all []journal.Entry) {
	keys, err := journal.Pages(t.Context(), s.Store, s.Since, s.Until)
	must(t, err)
	for _, key := range keys {
		entries, err := journal.Page(t.Context(), s.Store, key)
		must(t, err)
		all = append(all, entries...)
	}
	slices.SortStableFunc(all, func(a, b journal.Entry) int {
		return cmp.Or(a.At.Compare(b.At), slices.Index(kindsInOrder, a.Kind)-slices.Index(kindsInOrder, b.Kind))
	})
	seen := map[string]bool{}
	all = slices.DeleteFunc(all, func(e journal.Entry) bool {
		repeat := seen[e.ID]
		seen[e.ID] = true
		return repeat || e.At.Before(s.Since) || !s.Until.IsZero() && !e.At.Before(s.Until) || !s.Wanted(e)
	})
	if s.Limit > 0 {
		all = all[max(0, len(all)-s.Limit):]
	}
	return all
}

func sameEntry(a, b journal.Entry) bool { return a.ID == b.ID && a.Why == b.Why }

func TestASearchFindsWhatReadingEverythingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, days := range []int{1, 5, 200} {
		store := untidyJournal(t, random, days)
		sometime := func() (at time.Time) {
			if random.IntN(3) == 0 {
				at = newYear.Add(-time.Duration(random.IntN(24*days)) * time.Hour)
			}
			return at
		}
		for range 25 {
			q := journal.Query{Since: sometime(), Until: sometime(), Limit: []int{0, 1, 10, 300, 5000}[random.IntN(5)]}
			if !q.Until.IsZero() && !q.Since.Before(q.Until) {
				q.Since = time.Time{}
			}
			if random.IntN(2) == 0 {
				q.Filter.Clusters = []string{"c1"}
			}
			got, problems := q.Search(store).All(t.Context())
			if want := plainly(t, q.Search(store)); !slices.EqualFunc(got, want, sameEntry) || len(problems) > 0 {
				t.Fatalf("%d days, %+v: got %d entries and %v, want %d", days, q, len(got), problems, len(want))
			}
		}
	}
}

// counted counts the pages that are read.
type counted struct {
	state.Store
	gets atomic.Int64
}

func (c *counted) Get(ctx context.Context, key string) (state.Doc, error) {
	c.gets.Add(1)
	return c.Store.Get(ctx, key)
}

// steadyJournal has a page of 100 entries for each day.
func steadyJournal(t *testing.T, days int) *counted {
	store := &counted{Store: state.NewMemory()}
	var entries []journal.Entry
	for i := range 100 * days {
		entries = append(entries, journal.Entry{ID: fmt.Sprint(i), At: newYear.AddDate(0, 0, -i/100), Kind: kindsInOrder[i%2]})
	}
	must(t, journal.Append(t.Context(), store, entries...))
	return store
}

func TestALimitOrAnEarlyEndReadsLittle(t *testing.T) {
	store := steadyJournal(t, 300)
	if entries, _ := (journal.Search{Store: store, Limit: 10}).All(t.Context()); len(entries) != 10 || store.gets.Load() > 30 {
		t.Errorf("got %d entries from %d pages", len(entries), store.gets.Load())
	}
	store.gets.Store(0)
	journal.Search{Store: store}.Each(t.Context(), func(*journal.Entry) bool { return false })
	if n := store.gets.Load(); n != 1 {
		t.Errorf("the first entry took %d pages", n)
	}
}

func TestAReaderKeepsTheWantedEntriesAndReadsEachPageOnce(t *testing.T) {
	store := steadyJournal(t, 5)
	reader := journal.Reader{Store: store, Wanted: func(e journal.Entry) bool { return e.Kind == journal.Finished }}
	for range 2 {
		entries, problems := reader.Since(t.Context(), newYear.AddDate(0, 0, -2))
		if len(entries) != 150 || len(problems) > 0 || store.gets.Load() != 3 {
			t.Errorf("got %d entries and %v from %d pages", len(entries), problems, store.gets.Load())
		}
	}
}

func TestAHistoryIsPrintedWhole(t *testing.T) {
	for _, days := range []int{0, 101} {
		store := steadyJournal(t, days)
		_, err := store.Put(t.Context(), journal.Prefix+"2026-12-30/torn", []byte("{"), "")
		must(t, err)
		search := journal.Search{Store: store}
		h := journal.History{Layout: journal.UpgradesLayout(), Each: search.Each}

		entries, problems := search.All(t.Context())
		want, err := json.MarshalIndent(struct {
			Entries  []journal.Entry `json:"entries"`
			Problems problem.List    `json:"problems"`
		}{append([]journal.Entry{}, entries...), problems}, "", "  ")
		must(t, err)
		var asJSON, text, csv strings.Builder
		must(t, h.WriteJSON(t.Context(), &asJSON))
		if asJSON.String() != string(want)+"\n" {
			t.Errorf("got %.300s, want %.300s", &asJSON, want)
		}

		h.WriteText(t.Context(), &text, term.Style{})
		h.WriteCSV(t.Context(), &csv)
		if got := strings.Count(text.String(), "\n"); got != 100*days+min(days, 1) {
			t.Errorf("%d lines of text for %d days", got, days)
		}
		if got := strings.Count(csv.String(), "\n"); got != 100*days+1 || len(h.Problems()) != 1 {
			t.Errorf("%d lines of CSV and %v for %d days", got, h.Problems(), days)
		}
	}
}
