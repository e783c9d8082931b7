package state_test

import (
	"slices"
	"testing"

	"drover/internal/runtime/state"
	"drover/internal/sim/statetest"
)

func TestDraftKeepsTheContract(t *testing.T) {
	statetest.Run(t, func(*testing.T) state.Store { return state.NewDraft(state.NewMemory()) })
}

func TestDraftLeavesItsBase(t *testing.T) {
	base := state.NewMemory()
	revision := statetest.Put(t, base, "changed", "old")
	statetest.Put(t, base, "deleted", "old")
	statetest.Put(t, base, "kept", "old")

	draft := state.NewDraft(base)
	_, err := draft.Put(t.Context(), "changed", []byte("new"), revision)
	statetest.Is(t, err, nil)
	_, err = draft.Put(t.Context(), "changed", []byte("stale"), revision)
	statetest.Is(t, err, state.ErrConflict)
	statetest.Is(t, draft.Delete(t.Context(), "deleted"), nil)

	statetest.Want(t, draft, "changed", "new")
	statetest.Want(t, draft, "kept", "old")
	if keys, err := draft.List(t.Context(), ""); err != nil || !slices.Equal(keys, []string{"changed", "kept"}) {
		t.Errorf("the draft lists %v, %v", keys, err)
	}
	statetest.Want(t, base, "changed", "old")
	statetest.Want(t, base, "deleted", "old")
}
