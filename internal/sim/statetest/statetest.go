// Package statetest holds the tests that every state.Store must pass.
package statetest

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/runtime/state"
)

// Run tests the stores that open returns, each of which must be new and empty.
func Run(t *testing.T, open func(*testing.T) state.Store) {
	for name, test := range map[string]func(*testing.T, state.Store){
		"values come back byte for byte":         keepsBytes,
		"a write needs the current revision":     comparesAndSwaps,
		"an old revision never comes back":       forgetsRevisions,
		"a deleted document is absent":           deletes,
		"a list is by literal prefix and sorted": lists,
		"folders are listed once each":           listsFolders,
		"one of many writers wins":               hasOneWinner,
		"a cancelled write changes nothing":      honoursCancel,
		"one of many takers gets a lock":         locks,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

// Put stores a new document, or ends the test.
func Put(t testing.TB, s state.Store, key, value string) state.Revision {
	t.Helper()
	rev, err := s.Put(t.Context(), key, []byte(value), "")
	if err != nil || rev == "" {
		t.Fatalf("put %q: revision %q, %v", key, rev, err)
	}
	return rev
}

// Want checks the value at key.
func Want(t testing.TB, s state.Store, key, value string) {
	t.Helper()
	if doc, err := s.Get(t.Context(), key); err != nil || string(doc.Value) != value {
		t.Errorf("get %q: got %q, %v; want %q", key, doc.Value, err, value)
	}
}

// Is ends the test unless err is want, which may be nil.
func Is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func keepsBytes(t *testing.T, s state.Store) {
	for key, value := range map[string]string{"a": "{ \"x\": 1.0 }\n", "b/é %2F?": "\x00\xff", "empty": ""} {
		rev := Put(t, s, key, value)
		Want(t, s, key, value)
		if doc, _ := s.Get(t.Context(), key); doc.Revision != rev {
			t.Errorf("%q: wrote revision %q, read %q", key, rev, doc.Revision)
		}
	}
	_, err := s.Put(t.Context(), "", []byte("1"), "")
	Is(t, err, state.ErrEmptyKey)
}

func comparesAndSwaps(t *testing.T, s state.Store) {
	first := Put(t, s, "k", "1")
	_, err := s.Put(t.Context(), "k", []byte("2"), "")
	Is(t, err, state.ErrConflict)
	_, err = s.Put(t.Context(), "k", []byte("3"), first)
	Is(t, err, nil)
	_, err = s.Put(t.Context(), "k", []byte("4"), first)
	Is(t, err, state.ErrConflict)
	Want(t, s, "k", "3")
}

func forgetsRevisions(t *testing.T, s state.Store) {
	for _, key := range []string{"k", "drover/k"} {
		first := Put(t, s, key, "1")
		_, err := s.Put(t.Context(), key, []byte("1"), first)
		Is(t, err, nil)
		_, err = s.Put(t.Context(), key, []byte("2"), first)
		Is(t, err, state.ErrConflict)
	}
}

func deletes(t *testing.T, s state.Store) {
	old := Put(t, s, "k", "1")
	Is(t, s.Delete(t.Context(), "k"), nil)
	Is(t, s.Delete(t.Context(), "k"), nil)
	_, err := s.Get(t.Context(), "k")
	Is(t, err, state.ErrNotFound)
	_, err = s.Put(t.Context(), "k", []byte("2"), old)
	Is(t, err, state.ErrConflict)
	Put(t, s, "k", "3")
	_, err = s.Put(t.Context(), "k", []byte("4"), old)
	Is(t, err, state.ErrConflict)
}

func lists(t *testing.T, s state.Store) {
	for _, key := range []string{"b", "a/é", "a/1", "a_x", "a%x", "C"} {
		Put(t, s, key, "1")
	}
	for prefix, want := range map[string][]string{
		"": {"C", "a%x", "a/1", "a/é", "a_x", "b"}, "a/": {"a/1", "a/é"}, "a_": {"a_x"}, "a%": {"a%x"}, "c": nil,
	} {
		if got, err := s.List(t.Context(), prefix); err != nil || !slices.Equal(got, want) {
			t.Errorf("list %q: got %q, %v; want %q", prefix, got, err, want)
		}
	}
}

func listsFolders(t *testing.T, s state.Store) {
	for _, key := range []string{"a/1/x", "a/1/y/z", "a/1-b/x", "a/10/x", "a/11", "a/2", "a/é +/x", "b/3/x"} {
		Put(t, s, key, "1")
	}
	for prefix, want := range map[string][]string{
		"b": {"b/"}, "a/": {"a/1-b/", "a/1/", "a/10/", "a/é +/"}, "a/10": {"a/10/"}, "c": nil,
	} {
		if got, err := state.Folders(t.Context(), s, prefix); err != nil || !slices.Equal(got, want) {
			t.Errorf("folders of %q: got %q, %v; want %q", prefix, got, err, want)
		}
	}
}

func hasOneWinner(t *testing.T, s state.Store) {
	for key, rev := range map[string]state.Revision{"new": "", "old": Put(t, s, "old", "-1")} {
		race(t, func(i int) bool {
			_, err := s.Put(t.Context(), key, []byte(strconv.Itoa(i)), rev)
			if err != nil && !errors.Is(err, state.ErrConflict) {
				t.Error(err)
			}
			return err == nil
		})
	}
}

func honoursCancel(t *testing.T, s state.Store) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Put(ctx, "k", []byte("1"), "")
	Is(t, err, context.Canceled)
	_, err = s.Get(t.Context(), "k")
	Is(t, err, state.ErrNotFound)
}

func locks(t *testing.T, s state.Store) {
	race(t, func(int) bool {
		_, err := state.Acquire(t.Context(), s, "org", state.LockOptions{TTL: time.Hour})
		if err != nil && !errors.As(err, new(*state.HeldError)) {
			t.Error(err)
		}
		return err == nil
	})
}

// race runs several tries at once, of which exactly one must win.
func race(t *testing.T, try func(i int) (won bool)) {
	t.Helper()
	var wins atomic.Int32
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			if try(i) {
				wins.Add(1)
			}
		})
	}
	all.Wait()
	if wins.Load() != 1 {
		t.Errorf("%d winners, want 1", wins.Load())
	}
}
