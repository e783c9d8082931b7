package manual_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// rewriteVariable makes the test put the real output into the pages.
const rewriteVariable = "DROVER_REWRITE_DOCS"

func TestPagesWorkAsWritten(t *testing.T) {
	runbooks, _ := filepath.Glob(root + "/docs/tasks/runbook-*.md")
	if len(runbooks) == 0 {
		t.Fatal("found no runbook")
	}
	for _, path := range append(runbooks, root+"/docs/learn/tutorial.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			checkPage(t, path)
		})
	}
}

func checkPage(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	must(t, err)
	p := parsePage(string(text))
	if !slices.ContainsFunc(p.steps, func(s *step) bool { return s.shown }) {
		t.Fatal("the page shows no output to compare")
	}
	sh := newShell(t)
	for _, s := range p.inOrder() {
		if strings.HasPrefix(s.command, "drover sim ") {
			s.got = sh.serve(s.command)
		} else {
			s.got = sh.run(s.command)
		}
		t.Logf("$ %s\n%s", s.command, s.got)
	}
	if os.Getenv(rewriteVariable) != "" {
		must(t, os.WriteFile(path, []byte(p.rewritten()), 0o600))
		return
	}
	for _, s := range p.steps {
		if s.shown && !slices.Equal(p.written(s), s.printed()) {
			t.Errorf("%s:%d: %s printed:\n%s\nIf that is right, run this test with %s=1, and check the text around it.", path, s.line+1, s.command, s.got, rewriteVariable)
		}
	}
}
