package state_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/runtime/state"
	"drover/internal/sim/statetest"
)

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		statetest.Is(t, os.MkdirAll(filepath.Dir(path), 0o700), nil)
		statetest.Is(t, os.WriteFile(path, []byte(text), 0o600), nil)
	}
}

func awkwardKey(random *rand.Rand) string {
	pieces := []string{
		"/", "/", "/", "/", "/", "a", "a", "b", ".", "..", "state", "state/", "%", "%2F", "%key=", "%dir=", "%part=",
		"~", "#", ".git", ".swp", "._", "\x00", "\n", "\xff", "é", `\`, " ", strings.Repeat("é", 130),
	}
	var key strings.Builder
	for range 1 + random.IntN(5) {
		key.WriteString(pieces[random.IntN(len(pieces))])
	}
	return key.String()
}

func TestAnyKeySurvivesExportAndImport(t *testing.T) {
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, from, want := rand.New(rand.NewPCG(seed, 0)), state.NewMemory(), map[string]string{}
			for i := range 200 {
				key := awkwardKey(random)
				want[key] = fmt.Sprintf(" {\"n\": %d.0}\r\n", i)
				if i%4 == 0 {
					want[key+"/"+awkwardKey(random)] = fmt.Sprint(i)
				}
			}
			for key, value := range want {
				statetest.Put(t, from, key, value)
			}
			dir, to := t.TempDir(), state.NewMemory()
			if seed == 0 {
				to = open(t, filepath.Join(t.TempDir(), "state.db"), false)
			}
			n, err := state.Export(t.Context(), from, dir)
			statetest.Is(t, err, nil)
			result, err := state.Import(t.Context(), to, dir, false)
			if err != nil || n != len(want) || result.Imported != n {
				t.Fatalf("%d keys, %d exported; import gave %+v, %v", len(want), n, result, err)
			}
			for key, value := range want {
				statetest.Want(t, to, key, value)
			}
		})
	}
}

func TestExportEscapesOnlyWhatItMustAndLeavesLocksBehind(t *testing.T) {
	s, dir := state.NewMemory(), t.TempDir()
	paths := map[string]string{
		"t/quay.io/app:1 %2F": "t/quay.io/app:1 %2F", "t/main": "t/%key=main", "t/main/x": "t/main/x",
		"../x": "%dir=../x", "state/x": "%dir=state/x", "a//b": "a/%dir=/b", "a/b~": "a/%key=b%7E",
	}
	for key := range paths {
		statetest.Put(t, s, key, key)
	}
	statetest.Put(t, s, "drover/locks/org", "{}")
	if n, err := state.Export(t.Context(), s, dir); err != nil || n != len(paths) {
		t.Fatalf("got %d, %v", n, err)
	}
	for key, path := range paths {
		if got, err := os.ReadFile(filepath.Join(dir, path)); string(got) != key {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	_, err := state.Export(t.Context(), s, dir)
	mentions(t, err, "new or empty folder")
}

func TestImportNamesEachBadFileAndTakesTheRest(t *testing.T) {
	s, dir := state.NewMemory(), t.TempDir()
	statetest.Put(t, s, "a/same", "1")
	statetest.Put(t, s, "a/differs", "1")
	writeFiles(t, dir, map[string]string{
		"state/a/new": "1", "state/a/same": "1", "state/a/differs": "2", "state/a/broken": "{\n,", "state/a/empty": "",
		"a/twice": "1", "state/a/twice": "2", "%key=%zz": "1",
		"state/a/new~": "1", ".DS_Store": "x", ".git/HEAD": "x", "state/drover/locks/org": "{}",
	})
	statetest.Is(t, os.Symlink("nowhere", filepath.Join(dir, "dangling")), nil)
	result, err := state.Import(t.Context(), s, dir, false)
	if err != nil || result.Imported != 2 || result.Unchanged != 1 || len(result.Skipped) != 4 || len(result.Problems) != 6 {
		t.Fatalf("got %+v, %v", result, err)
	}
	for _, want := range []string{"broken:2: not imported: not JSON", "empty:1", "--force", "same key", "wrongly escaped", "dangling"} {
		if text := result.Problems.Text(); !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	statetest.Want(t, s, "a/new", "1")
	statetest.Want(t, s, "a/differs", "1")

	_, err = state.Import(t.Context(), s, dir, true)
	statetest.Is(t, err, nil)
	statetest.Want(t, s, "a/differs", "2")

	_, err = state.Import(t.Context(), s, filepath.Join(dir, "absent"), false)
	statetest.Is(t, err, os.ErrNotExist)
}
