package workspace

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestEarlierReadsARefAndLeavesTheCheckoutAlone(t *testing.T) {
	top := t.TempDir()
	data := filepath.Join(top, "config")
	git := func(args ...string) string {
		t.Helper()
		out, err := exec.Command("git", append([]string{"-C", top, "-c", "user.name=t", "-c", "user.email=t@example.test"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v: %s", args, err, out)
		}
		return string(out)
	}
	stage := func(name string) {
		t.Helper()
		if err := errors.Join(os.MkdirAll(data, 0o700), os.WriteFile(filepath.Join(data, "a.yml"), []byte("$schema: /a-1.yml\nname: "+name), 0o600)); err != nil {
			t.Fatal(err)
		}
		git("add", "-A")
	}
	git("init", "-qb", "main")
	stage("old")
	git("commit", "-qm", "old")
	git("checkout", "-qb", "change")
	stage("new")
	git("commit", "-qm", "new")
	stage("staged")

	nameAt := func(source, since string) string {
		w, remove, err := New(Host{Getenv: func(string) string { return "" }}, Config{Sources: []string{source}}).Earlier(t.Context(), []string{since})
		if err != nil {
			return err.Error()
		}
		defer remove()
		d, err := w.Load(t.Context(), []string{"/a-1.yml"})
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint("name ", d.Tree.Docs("/a-1.yml")[0].Root.Get("name").Text)
	}
	for _, c := range []struct{ source, since, want string }{
		{data, "main", "name old"},
		{data, "HEAD", "name new"},
		{top, "HEAD~1", "name old"},
		{filepath.Join(data, "a.yml"), "main", "name old"},
		{data, data, "name staged"},
		{data, "mian", "has no such ref"},
		{t.TempDir(), "main", "names no Git checkout"},
	} {
		if got := nameAt(c.source, c.since); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
	if got := git("status", "--porcelain", "--branch"); got != "## change\nM  config/a.yml\n" {
		t.Errorf("the checkout has changed: %s", got)
	}
}
