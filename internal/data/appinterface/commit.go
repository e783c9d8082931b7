package appinterface

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
)

// headCommit returns HEAD of the checkout that dir is in, or "".
func headCommit(dir string) string {
	dir, err := realPath(dir)
	if err != nil {
		return ""
	}
	for ; ; dir = filepath.Dir(dir) {
		git := filepath.Join(dir, ".git")
		if _, err := os.Lstat(git); err == nil {
			// In a worktree or a submodule, .git is a file that names the folder.
			if elsewhere, ok := strings.CutPrefix(gitFile(git), "gitdir: "); ok {
				git = relativeTo(dir, elsewhere)
			}
			return commitID(resolveHead(git))
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func resolveHead(git string) string {
	head := gitFile(filepath.Join(git, "HEAD"))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return head
	}
	common := relativeTo(git, gitFile(filepath.Join(git, "commondir")))
	if loose := gitFile(filepath.Join(common, ref)); loose != "" {
		return loose
	}
	for line := range strings.Lines(gitFile(filepath.Join(common, "packed-refs"))) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == ref {
			return id
		}
	}
	return ""
}

// gitFile returns the trimmed text of a regular file, or "".
func gitFile(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := readFile(os.Open, name, nil)
	return strings.TrimSpace(string(data))
}

func relativeTo(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// commitID returns text if it is a SHA-1 or SHA-256 in hex, and "" otherwise.
func commitID(text string) string {
	if id, err := hex.DecodeString(text); err != nil || len(id) != 20 && len(id) != 32 {
		return ""
	}
	return text
}
