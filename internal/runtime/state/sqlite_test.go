package state_test

import (
	"database/sql"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"drover/internal/runtime/state"
	"drover/internal/sim/statetest"
)

func open(t *testing.T, path string, readOnly bool) state.Store {
	t.Helper()
	s, err := state.OpenSQLite(path, readOnly)
	statetest.Is(t, err, nil)
	t.Cleanup(func() { statetest.Is(t, s.Close(), nil) })
	return s
}

// contents maps the names in a flat folder to their bytes.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	statetest.Is(t, err, nil)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		statetest.Is(t, err, nil)
		files[entry.Name()] = string(data)
	}
	return files
}

// mustNotChange fails the test if dir is any different once the stores opened later are closed.
func mustNotChange(t *testing.T, dir string) {
	before := contents(t, dir)
	t.Cleanup(func() {
		if !maps.Equal(before, contents(t, dir)) {
			t.Errorf("%s changed", dir)
		}
	})
}

func execSQL(t *testing.T, path, statements string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	statetest.Is(t, err, nil)
	_, err = db.Exec(statements)
	statetest.Is(t, err, nil)
	return db
}

func sample(t *testing.T) string {
	dir := t.TempDir()
	statetest.Is(t, os.CopyFS(dir, os.DirFS("testdata")), nil)
	return filepath.Join(dir, "format1.db")
}

const sampleKey, sampleValue = "advanced-upgrade-scheduler/prod/shop", `{"check_in": "2026-03-03T09:25:00Z", "versions": {}}`

func TestSQLiteIsAStore(t *testing.T) {
	statetest.Run(t, func(t *testing.T) state.Store {
		return open(t, filepath.Join(t.TempDir(), "new folder", "odd?#%41.db"), false)
	})
}

func TestAFileOfFormat1StillOpens(t *testing.T) {
	s := open(t, sample(t), false)
	statetest.Want(t, s, sampleKey, sampleValue)
	statetest.Put(t, s, "another", "1")
}

func TestReadOnlyCreatesAndChangesNothing(t *testing.T) {
	path := sample(t)
	dir := filepath.Dir(path)
	statetest.Is(t, os.WriteFile(filepath.Join(dir, "blank.db"), nil, 0o600), nil)
	mustNotChange(t, dir)
	for name, want := range map[string]int{"format1.db": 1, "blank.db": 0, "missing.db": 0, "no/folder.db": 0} {
		s := open(t, filepath.Join(dir, name), true)
		if keys, err := s.List(t.Context(), ""); err != nil || len(keys) != want {
			t.Errorf("%s: got %q, %v", name, keys, err)
		}
		_, err := s.Put(t.Context(), "k", []byte("1"), "")
		statetest.Is(t, err, state.ErrReadOnly)
		statetest.Is(t, s.Delete(t.Context(), sampleKey), state.ErrReadOnly)
	}
}

func TestOtherFilesAreRefusedAndUntouched(t *testing.T) {
	path := sample(t)
	dir := filepath.Dir(path)
	statetest.Is(t, execSQL(t, path, "PRAGMA user_version = 2").Close(), nil)
	statetest.Is(t, execSQL(t, filepath.Join(dir, "other.db"), "PRAGMA journal_mode = WAL; CREATE TABLE t (x)").Close(), nil)
	writeFiles(t, dir, map[string]string{"config.toml": "[graphql]\n", "byte": "x"})
	mustNotChange(t, dir)
	for name, want := range map[string]string{
		"format1.db": "upgrade drover", "other.db": "not a drover", "config.toml": "not a drover", "byte": "not a drover", ".": "not a regular file",
	} {
		for _, readOnly := range []bool{true, false} {
			_, err := state.OpenSQLite(filepath.Join(dir, name), readOnly)
			mentions(t, err, dir, want)
		}
	}
}

func TestAnInterruptedWriteIsNeverSeen(t *testing.T) {
	// The tiny cache spills the open transaction into the file, so a copy is what a crash would leave.
	live, crashed := sample(t), t.TempDir()
	db := execSQL(t, live, "PRAGMA cache_size = 1; BEGIN; UPDATE documents SET value = zeroblob(500000)")
	statetest.Is(t, os.CopyFS(crashed, os.DirFS(filepath.Dir(live))), nil)
	statetest.Is(t, db.Close(), nil)
	if files := contents(t, crashed); len(files["format1.db"]) < 100000 || files["format1.db-journal"] == "" {
		t.Fatal("the write was not caught half done")
	}
	path := filepath.Join(crashed, "format1.db")
	t.Run("by a reader", func(t *testing.T) {
		mustNotChange(t, crashed)
		statetest.Want(t, open(t, path, true), sampleKey, sampleValue)
	})
	statetest.Want(t, open(t, path, false), sampleKey, sampleValue)
}

// child returns a command that runs only the calling test, with path in $STATE_TEST_CHILD.
func child(t *testing.T, path string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "STATE_TEST_CHILD="+path)
	return cmd
}

func TestProcessesThatShareANewFileLoseNoUpdate(t *testing.T) {
	if path := os.Getenv("STATE_TEST_CHILD"); path != "" {
		s := open(t, path, false)
		for done := 0; done < 10; {
			var n int
			rev, err := state.Load(t.Context(), s, "n", &n)
			statetest.Is(t, err, nil)
			if _, err = state.Save(t.Context(), s, "n", n+1, rev); !errors.Is(err, state.ErrConflict) {
				statetest.Is(t, err, nil)
				done++
			}
		}
		return
	}
	path := filepath.Join(t.TempDir(), "state.db")
	failures := make(chan error)
	for range 4 {
		go func() {
			out, err := child(t, path).CombinedOutput()
			t.Logf("%s", out)
			failures <- err
		}()
	}
	statetest.Is(t, errors.Join(<-failures, <-failures, <-failures, <-failures), nil)
	statetest.Want(t, open(t, path, true), "n", "40")
}

func TestDefaultPathIsInTheStateFolder(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"/s/drover/state.db":              {"XDG_STATE_HOME": "/s", "HOME": "/h"},
		"/h/.local/state/drover/state.db": {"XDG_STATE_HOME": "relative", "HOME": "/h"},
		"":                                {},
	} {
		if got := state.DefaultPath(func(name string) string { return env[name] }); got != want {
			t.Errorf("%v: got %q, want %q", env, got, want)
		}
	}
}

func BenchmarkSQLitePut(b *testing.B) {
	s, err := state.OpenSQLite(filepath.Join(b.TempDir(), "state.db"), false)
	statetest.Is(b, err, nil)
	defer s.Close()
	var rev state.Revision
	for b.Loop() {
		rev, err = s.Put(b.Context(), sampleKey, []byte(sampleValue), rev)
		statetest.Is(b, err, nil)
	}
}

func TestConcurrentWritesEachHaveTheirOwnOutcome(t *testing.T) {
	for _, failure := range []string{"ABORT", "ROLLBACK"} {
		path := sample(t)
		s := open(t, path, false)
		// While another connection holds the file, the writes gather in one group.
		other := execSQL(t, path, `CREATE TRIGGER refuse BEFORE INSERT ON documents WHEN new.key = 'bad'
			BEGIN SELECT raise(`+failure+`, 'refused'); END; BEGIN IMMEDIATE`)
		keys := []string{"a", "same", "bad", "same", "b", sampleKey}
		outcomes := make([]error, len(keys))
		var writers sync.WaitGroup
		for i, key := range keys {
			writers.Go(func() { _, outcomes[i] = s.Put(t.Context(), key, []byte("1"), "") })
		}
		time.Sleep(100 * time.Millisecond)
		statetest.Is(t, other.Close(), nil)
		writers.Wait()

		statetest.Is(t, errors.Join(outcomes[0], outcomes[4]), nil)
		mentions(t, outcomes[2], "refused")
		statetest.Is(t, outcomes[5], state.ErrConflict)
		statetest.Is(t, errors.Join(outcomes[1], outcomes[3]), state.ErrConflict)
		if outcomes[1] != nil && outcomes[3] != nil {
			t.Errorf("%s: neither write to one key won", failure)
		}
		reader := open(t, path, true)
		for key, value := range map[string]string{"a": "1", "b": "1", "same": "1", sampleKey: sampleValue} {
			statetest.Want(t, reader, key, value)
		}
	}
}
