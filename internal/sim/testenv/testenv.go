// Package testenv finds what tests need from the machine, and hides from them what they must not touch.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Shared returns the path of rel in the optional folder of outside data: $DROVER_SHARED, or "shared" beside
// the repository. It skips the test where that path is absent, in CI too. Call it before Isolate, which unsets DROVER_*.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	dir := os.Getenv("DROVER_SHARED")
	if dir == "" {
		dir = filepath.Join(filepath.Dir(root()), "shared")
	}
	path := filepath.Join(dir, filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("optional outside data %s is absent (DROVER_SHARED names its folder)", rel)
	}
	return path
}

// Program returns the path of a real program, from .tools/bin or else PATH.
// Where it is missing the test is skipped, or fails if CI is set.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(root(), ".tools", "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	stop := t.Skipf
	if os.Getenv("CI") != "" {
		stop = t.Fatalf
	}
	advice := "`make tools` fetches it"
	if name == "chromium" {
		advice = "install it with the system's package manager, as in `apt-get install chromium`"
	}
	stop("%s is not in .tools/bin or on PATH; %s", name, advice)
	return ""
}

// Isolate gives the test a temporary home and unsets every variable that could lead it to a real service.
// It uses t.Setenv, so the test cannot be parallel.
func Isolate(t testing.TB) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); leadsOutside(name) {
			t.Setenv(name, "") // for its clean-up, which restores the value
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, ".cache"))
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("XDG_DATA_HOME", filepath.Join(home, ".local", "share"))
	t.Setenv("XDG_STATE_HOME", filepath.Join(home, ".local", "state"))
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
}

func leadsOutside(name string) bool {
	for _, prefix := range []string{"OCM_", "AWS_", "VAULT_", "KUBE", "DROVER_", "APP_INTERFACE_", "GRAPHQL_"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// startDir is taken before any test can change directory.
var startDir, _ = os.Getwd()

// root is the repository's folder. It does not go by this file's path, which -trimpath hides.
func root() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return startDir
}
