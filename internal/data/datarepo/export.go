package datarepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ErrNoCheckout means that a path is not in a Git checkout.
var ErrNoCheckout = errors.New("it is in no Git checkout")

// Export writes the checkout that a path is in, as it is at a ref, below an empty folder, and returns the path's
// place there. The checkout and its index stay as they are. It runs the git program, which made the checkout.
func Export(ctx context.Context, path, ref, into string) (string, error) {
	dir, name := path, ""
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		dir, name = filepath.Dir(path), filepath.Base(path)
	}
	into, err := filepath.Abs(into)
	if err != nil {
		return "", err
	}
	git := exporter{index: filepath.Join(into, "index")}
	place, err := git.run(ctx, dir, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return "", ErrNoCheckout
	}
	if err != nil {
		return "", err
	}
	top, prefix, _ := strings.Cut(place, "\n")
	commit, err := git.run(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("the checkout %s has no such ref; in CI, fetch it first and write origin/BRANCH", top)
	}
	tree := filepath.Join(into, "tree")
	if _, err := git.run(ctx, top, "read-tree", commit); err != nil {
		return "", err
	}
	if _, err := git.run(ctx, top, "checkout-index", "--all", "--prefix="+tree+string(filepath.Separator)); err != nil {
		return "", err
	}
	// A folder that the change adds was empty before.
	dir = filepath.Join(tree, prefix)
	return filepath.Join(dir, name), os.MkdirAll(dir, 0o700)
}

// exporter runs git with an index of its own.
type exporter struct{ index string }

func (e exporter) run(ctx context.Context, dir string, args ...string) (string, error) {
	options := []string{"-C", dir, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+e.index, "LC_ALL=C")
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(string(failure.Stderr)))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}
