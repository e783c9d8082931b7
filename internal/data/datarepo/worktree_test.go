package datarepo_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/runtime/state"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func localDoc(t *testing.T) *appinterface.Doc {
	file := filepath.Join(t.TempDir(), "a.yml")
	must(t, os.WriteFile(file, []byte(original), 0o600))
	return &appinterface.Doc{Path: "/a.yml", File: file, Local: true}
}

// wantFile also checks that nothing was left beside the file.
func wantFile(t *testing.T, doc *appinterface.Doc, want string) {
	t.Helper()
	got, err := os.ReadFile(doc.File)
	beside, _ := os.ReadDir(filepath.Dir(doc.File))
	if err != nil || string(got) != want || len(beside) != 1 {
		t.Errorf("got %q, %v, in a folder of %v; want %q alone", got, err, beside, want)
	}
}

func TestWorkingTreeReplacesAFileWholeAndKeepsItsMode(t *testing.T) {
	doc, repo := localDoc(t), datarepo.WorkingTree()
	must(t, os.Chmod(doc.File, 0o754))
	link := &appinterface.Doc{File: filepath.Join(t.TempDir(), "link.yml"), Local: true}
	must(t, os.Symlink(doc.File, link.File))
	reader, err := os.Open(doc.File)
	must(t, err)
	defer reader.Close()

	c := datarepo.Change{Edits: []datarepo.Edit{addLine(link, "- a\n"), addLine(doc, "- b\n")}}
	if got, err := repo.Preview(t.Context(), c); err != nil || got.State != datarepo.Planned || !strings.Contains(got.Diff, "+- b") {
		t.Errorf("preview: %+v, %v", got, err)
	}
	wantFile(t, doc, original)
	for _, want := range []datarepo.State{datarepo.Written, datarepo.Unchanged} {
		if got, err := repo.Propose(t.Context(), c); err != nil || got.State != want {
			t.Errorf("got %+v, %v; want %s", got, err, want)
		}
		wantFile(t, doc, original+"- a\n- b\n")
	}
	if info, err := os.Stat(doc.File); err != nil || info.Mode() != 0o754 {
		t.Errorf("mode: %v, %v", info, err)
	}
	if _, err := os.Readlink(link.File); err != nil {
		t.Errorf("the link was replaced: %v", err)
	}
	if seen, _ := io.ReadAll(reader); string(seen) != original {
		t.Errorf("the file was written in place: an earlier reader sees %q", seen)
	}
}

func TestWorkingTreeWritesNoFileIfOneChangedMeanwhile(t *testing.T) {
	first, second := localDoc(t), localDoc(t)
	c := datarepo.Change{Edits: []datarepo.Edit{addLine(first, "- a\n"), {Doc: second, Apply: func([]byte) ([]byte, error) {
		return []byte("ours"), os.WriteFile(second.File, []byte("theirs"), 0o600)
	}}}}
	if _, err := datarepo.WorkingTree().Propose(t.Context(), c); err == nil || !strings.Contains(err.Error(), "changed by someone else") {
		t.Errorf("got %v", err)
	}
	wantFile(t, first, original)
	wantFile(t, second, "theirs")
}

func TestWorkingTreeRefusesAFileOfABundle(t *testing.T) {
	doc := localDoc(t)
	doc.Local = false
	_, err := datarepo.WorkingTree().Propose(t.Context(), datarepo.Change{Edits: []datarepo.Edit{addLine(doc, "x")}})
	if err == nil || !strings.Contains(err.Error(), "/a.yml is not a file in a local folder") {
		t.Errorf("got %v", err)
	}
	wantFile(t, doc, original)
}

func TestLockedHoldsTheLockOnlyWhileItWrites(t *testing.T) {
	store, doc := state.NewMemory(), localDoc(t)
	acquire := func() error {
		_, err := state.Acquire(t.Context(), store, "data-repository", state.LockOptions{Holder: "another", TTL: time.Minute})
		return err
	}
	_, err := datarepo.Locked(datarepo.WorkingTree(), store).Propose(t.Context(), datarepo.Change{
		Edits: []datarepo.Edit{{Doc: doc, Apply: func(src []byte) ([]byte, error) { return src, acquire() }}},
	})
	if _, held := errors.AsType[*state.HeldError](err); !held {
		t.Errorf("during the change another got %v", err)
	}
	must(t, acquire())
}
