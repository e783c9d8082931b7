package datarepo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// branchNames is how many names a key may try. Another is needed when people's work is left on one.
const branchNames = 16

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

func branchesFor(c Change) []string {
	names := []string{c.BranchPrefix + digest(c.Key)[:6]}
	for n := 1; n < branchNames; n++ {
		names = append(names, c.BranchPrefix+digest(fmt.Sprint(c.Key, "\x00", n))[:6])
	}
	return names
}

// seal is the last line of drover's commits. It sums up the lines gained and lost,
// so it still fits after a rebase, and no longer after someone amends the commit.
func seal(keyDigest string, files []file) string {
	net := map[string]int{}
	for _, f := range files {
		net[f.path]++
		for line := range bytes.Lines(f.before) {
			net[f.path+"\x00"+string(line)]--
		}
		for line := range bytes.Lines(f.after) {
			net[f.path+"\x00"+string(line)]++
		}
	}
	var text strings.Builder
	for _, line := range slices.Sorted(maps.Keys(net)) {
		if net[line] != 0 {
			fmt.Fprintf(&text, "%d %q\n", net[line], line)
		}
	}
	return "Drover-Change: " + digest(keyDigest+text.String())
}

// branch is what a branch holds beyond the default one.
type branch struct {
	// head is "" if there is no such branch.
	name, head string
	// foreign is set if it holds anything but drover's one commit for the key.
	foreign bool
	files   []file
}

func (b branch) holds(files []file) bool {
	return len(b.files) == len(files) && !slices.ContainsFunc(files, func(want file) bool {
		return !slices.ContainsFunc(b.files, func(f file) bool { return f.path == want.path && bytes.Equal(f.after, want.after) })
	})
}

func (r remote) inspect(ctx context.Context, name, base, keyDigest string) (b branch, err error) {
	defer func() { err = doing(err, "read branch %s", name) }()
	b.name = name
	b.head, err = r.forge.head(ctx, name)
	if errors.Is(err, errNotFound) {
		return b, nil
	} else if err != nil {
		return b, err
	}
	gained, err := r.forge.compare(ctx, base, b.head)
	if err != nil || len(gained.commits) == 0 {
		return b, err
	}
	only := gained.commits[0]
	b.foreign = len(gained.commits) > 1 || len(only.parents) != 1
	if b.foreign {
		return b, nil
	}
	for _, path := range gained.paths {
		f := file{path: path}
		f.before, err = r.forge.read(ctx, path, only.parents[0])
		if err == nil {
			f.after, err = r.forge.read(ctx, path, b.head)
		}
		// drover neither adds nor deletes files.
		b.foreign = errors.Is(err, errNotFound)
		if b.foreign {
			return b, nil
		} else if err != nil {
			return b, err
		}
		b.files = append(b.files, f)
	}
	b.foreign = !strings.Contains(only.message, seal(keyDigest, b.files))
	return b, nil
}

// freeBranch returns the first of a change's branches that holds nobody else's work.
func (r remote) freeBranch(ctx context.Context, c Change, base string) (branch, error) {
	names := branchesFor(c)
	for _, name := range names {
		if b, err := r.inspect(ctx, name, base, digest(c.Key)); err != nil || !b.foreign {
			return b, err
		}
	}
	return branch{}, fmt.Errorf("every branch that this change may use holds other people's commits; delete one, such as %s", names[0])
}
