package journal_test

import (
	"fmt"
	"testing"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
)

func TestReadingAndPruning(t *testing.T) {
	ctx, store, now := t.Context(), state.NewMemory(), time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	// The last entry is recorded twice, as after a kill.
	for _, hours := range []int{402 * 24, 400 * 24, 30, 2, 2} {
		e := journal.Entry{ID: fmt.Sprint(hours), At: now.Add(-time.Duration(hours) * time.Hour)}
		if err := journal.Append(ctx, store, e, journal.Entry{ID: "x", At: now}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := store.Put(ctx, journal.Prefix+"2026-06-01/torn", []byte("{"), ""); err != nil {
		t.Fatal(err)
	}
	want := func(from, until time.Time, ids string, problems int) {
		t.Helper()
		entries, failed := journal.Search{Store: store, Since: from, Until: until}.All(ctx)
		got := ""
		for _, e := range entries {
			got += e.ID + " "
		}
		if got != ids || len(failed) != problems {
			t.Errorf("got %q and %v, want %q", got, failed, ids)
		}
	}
	want(time.Time{}, time.Time{}, "9648 9600 30 2 x ", 1)
	want(now.Add(-30*time.Hour), now, "30 2 ", 0)
	if err := journal.Prune(ctx, store, now); err != nil {
		t.Fatal(err)
	}
	want(time.Time{}, time.Time{}, "9600 30 2 x ", 1)
}
