package state_test

import (
	"strings"
	"testing"

	"drover/internal/runtime/state"
	"drover/internal/sim/statetest"
)

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

func TestMemoryIsAStore(t *testing.T) {
	statetest.Run(t, func(*testing.T) state.Store { return state.NewMemory() })
}

func TestLoadLeavesTheValueAloneUntilOneIsSaved(t *testing.T) {
	s, v := state.NewMemory(), 7
	if rev, err := state.Load(t.Context(), s, "k", &v); rev != "" || err != nil || v != 7 {
		t.Fatalf("absent: got %q, %v, %d", rev, err, v)
	}
	saved, err := state.Save(t.Context(), s, "k", 8, "")
	statetest.Is(t, err, nil)
	if rev, err := state.Load(t.Context(), s, "k", &v); rev != saved || err != nil || v != 8 {
		t.Fatalf("saved: got %q, %v, %d", rev, err, v)
	}
	_, err = state.Save(t.Context(), s, "k", 9, "")
	statetest.Is(t, err, state.ErrConflict)
}

func TestACorruptDocumentIsAnErrorNotAReset(t *testing.T) {
	for value, cause := range map[string]string{"": "empty", "null": "null", `{"n":`: "unexpected end", `{"n":"x"}`: "string", "{}{}": "after top-level"} {
		s := state.NewMemory()
		statetest.Put(t, s, "history/prod", value)
		_, err := state.Load(t.Context(), s, "history/prod", new(struct{ N int }))
		mentions(t, err, "history/prod", "corrupt", cause)
	}
}

func TestOwnDocumentsNeedAKnownFormat(t *testing.T) {
	s := state.NewMemory()
	statetest.Put(t, s, "older", `{"format":1,"n":5}`)
	statetest.Put(t, s, "newer", `{"format":3,"n":"another shape"}`)
	statetest.Put(t, s, "none", `{"n":6}`)
	var v struct{ N int }
	_, err := state.LoadOwn(t.Context(), s, "older", 2, &v)
	statetest.Is(t, err, nil)
	_, err = state.LoadOwn(t.Context(), s, "newer", 2, &v)
	mentions(t, err, "format 3", "upgrade drover")
	_, err = state.LoadOwn(t.Context(), s, "none", 2, &v)
	mentions(t, err, `no "format"`)
	if v.N != 5 {
		t.Errorf("got %d, want 5", v.N)
	}
}
