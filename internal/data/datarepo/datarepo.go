// Package datarepo changes the files of the data repository: in the working
// tree, or through a GitLab merge request or a GitHub pull request.
package datarepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/lib/yamledit"
)

// maxFile bounds a datafile, in bytes.
const maxFile = 32 << 20

// Change is a set of edits that travel together.
type Change struct {
	// Key is the same from pass to pass. There is at most one open request for it.
	Key                               string
	Title, Description, CommitMessage string
	// BranchPrefix begins the name of the branch; six hex digits of the key end it.
	BranchPrefix string
	Labels       []string
	// AutoMerge is the label that lets the request merge unreviewed. Once it is
	// empty, the label that an earlier pass set is taken off the open request.
	AutoMerge string
	// LGTM ends the description with the line /lgtm, which qontract-reconcile's change-owners counts as the author's approval.
	LGTM bool
	// Edits may name a file several times. With none, an open request is closed.
	Edits []Edit
}

// Edit changes one datafile.
type Edit struct {
	Doc *appinterface.Doc
	// Other, if set, is edited in place of Doc, and need be no datafile. Its path is from the top of
	// Doc's repository or, with a leading slash, from the top of the datafiles, as in a $ref.
	Other string
	// Apply gets the file as it is now, on the default branch or on disk. It
	// must be idempotent, and may be called more than once.
	Apply func(src []byte) ([]byte, error)
}

// place returns the edited file's path, and whether that is from the top of the datafiles.
func (e Edit) place() (name string, inData bool, err error) {
	written := cmp.Or(e.Other, e.Doc.Path)
	name, rooted := strings.CutPrefix(written, "/")
	if !fs.ValidPath(name) {
		return "", false, fmt.Errorf("%q is not a path inside the data folder", written)
	}
	return name, rooted || e.Other == "", nil
}

// State says what became of a change.
type State string

// The states of an Outcome.
const (
	Unchanged State = "unchanged" // the files are as wanted already
	Written   State = "written"   // to the working tree
	Opened    State = "opened"
	Updated   State = "updated"
	Open      State = "open" // a request is waiting, and is up to date
	Closed    State = "closed"
	Planned   State = "planned" // from Preview: Propose would write something
)

// Outcome is the result of a change.
type Outcome struct {
	State State `json:"state"`
	// URL is the request's page, if there is a request.
	URL  string `json:"url,omitempty"`
	Diff string `json:"diff,omitempty"`
}

// Repo is somewhere that changes go.
type Repo interface {
	// Propose makes the change, or asks for it to be made.
	Propose(ctx context.Context, c Change) (Outcome, error)
	// Preview writes nothing, and gives Unchanged, Open or Planned. A file that
	// is not on the default branch yet is no error.
	Preview(ctx context.Context, c Change) (Outcome, error)
	// CloseOthers closes drover's open requests with the label, except those that keep wants.
	CloseOthers(ctx context.Context, label string, keep func(title string) bool) ([]Outcome, error)
	// String names the place for people.
	String() string
}

// file is a datafile before and after a change.
type file struct {
	path          string
	before, after []byte
}

// errSkip is how a reader tells applyEdits to leave a file out.
var errSkip = errors.New("skip this file")

// applyEdits returns the files that the edits change, in the order of their first edit.
func applyEdits(edits []Edit, locate func(Edit) (string, error), read func(path string) ([]byte, error)) ([]file, error) {
	var files []file
	for _, edit := range edits {
		path, err := locate(edit)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(files, func(f file) bool { return f.path == path })
		if i < 0 {
			src, err := read(path)
			if errors.Is(err, errSkip) {
				continue
			}
			if err != nil {
				return nil, err
			}
			i, files = len(files), append(files, file{path, src, bytes.Clone(src)})
		}
		files[i].after, err = edit.Apply(files[i].after)
		if err != nil {
			return nil, fmt.Errorf("edit %s: %w", path, err)
		}
	}
	return slices.DeleteFunc(files, func(f file) bool { return bytes.Equal(f.before, f.after) }), nil
}

func diff(files []file) string {
	var text strings.Builder
	for _, f := range files {
		text.WriteString(yamledit.Diff(strings.TrimPrefix(f.path, "/"), f.before, f.after))
	}
	return text.String()
}
