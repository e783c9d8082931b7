package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"drover/internal/client/outbound"
	"drover/internal/lib/problem"
)

// Refs is a repository's branches and tags at one moment: commits by short name.
type Refs struct {
	Branches, Tags map[string]string
}

// Resolve returns the commit of a branch, else of a tag; refs/heads/ or refs/tags/ in front asks for one of the two.
// A full commit stands for itself.
func (r Refs) Resolve(ref string) (string, error) {
	if isCommit(ref) {
		return ref, nil
	}
	if commit, ok := r.Branches[strings.TrimPrefix(ref, "refs/heads/")]; ok {
		return commit, nil
	}
	if r.FallsToTag(ref) && (ref == "main" || ref == "master") {
		return "", fmt.Errorf("there is no branch %q, only a tag of that name; if the tag is meant, write refs/tags/%s", ref, ref)
	}
	if commit, ok := r.Tags[strings.TrimPrefix(ref, "refs/tags/")]; ok {
		return commit, nil
	}
	known := slices.Concat(slices.Sorted(maps.Keys(r.Branches)), slices.Sorted(maps.Keys(r.Tags)))
	return "", fmt.Errorf("there is no branch or tag %q%s", ref, problem.Hint(ref, known))
}

// FallsToTag reports a bare name that only a tag has, as it may after a branch of that name was deleted.
func (r Refs) FallsToTag(ref string) bool { return r.Branches[ref] == "" && r.Tags[ref] != "" }

// isCommit reports whether s is a full SHA-1 or SHA-256 object name.
func isCommit(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// parseRefs reads a ref advertisement: a line that names the service, a flush, the refs and another flush.
// Without that last flush the list may have been cut short.
func parseRefs(body []byte) (Refs, error) {
	notGit := outbound.Permanent(errors.New("the answer is not a Git server's complete list of refs"))
	lines := pktline.NewScanner(bytes.NewReader(body))
	if !lines.Scan() || string(bytes.TrimSpace(lines.Bytes())) != "# service=git-upload-pack" || !lines.Scan() || len(lines.Bytes()) > 0 {
		return Refs{}, notGit
	}
	refs := Refs{Branches: map[string]string{}, Tags: map[string]string{}}
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			return refs, nil
		}
		line, _, _ := strings.Cut(strings.TrimSuffix(string(lines.Bytes()), "\n"), "\x00")
		object, name, _ := strings.Cut(line, " ")
		if !isCommit(object) && object != "shallow" && object != "version" {
			break
		}
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			refs.Branches[branch] = object
		} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			// An annotated tag is followed by its commit, marked ^{}, which thus replaces it.
			refs.Tags[strings.TrimSuffix(tag, "^{}")] = object
		}
	}
	return Refs{}, notGit
}
