package writeback

import (
	"context"
	"errors"
	"fmt"

	"drover/internal/announce/clusters"
	"drover/internal/announce/plan"
	"drover/internal/data/datarepo"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/lib/yamledit"
)

// The title and branch are qontract-reconcile's, so that each waits for the other's request.
const (
	title        = "[create_clusters_updates_mr] clusters updates"
	branchPrefix = "create_clusters_updates_mr-"
	description  = "Sets `spec.version` to the version that OCM says each cluster runs."
)

// move is a file whose version is behind in the loaded data.
type move struct {
	file *clusters.File
	to   plan.Running
	// found is nil until the file has been seen in the repository.
	found *finding
}

// finding is what the repository's own copy of a file needs.
type finding struct {
	from   string
	behind bool
	err    error
}

// apply never fails, since that would stop the other files' edits. It notes what it found on its first call, which is for the default branch.
func (m *move) apply(src []byte) ([]byte, error) {
	edited, found := m.edit(src)
	if m.found == nil {
		m.found = &found
	}
	return edited, nil
}

// edit compares again, since the repository may be ahead of the loaded data.
func (m *move) edit(src []byte) ([]byte, finding) {
	root, err := yaml11.Parse(src)
	if err != nil {
		return src, finding{err: err}
	}
	spec := root.Get("spec")
	if !spec.Get(yaml11.RefKey).IsNull() {
		return src, finding{err: errors.New("its spec is a $ref, which is not edited")}
	}
	if id := text(spec.Get("id")); id != "" && id != m.to.ID {
		return src, finding{}
	}
	found := finding{from: text(spec.Get("version"))}
	found.behind, found.err = plan.Behind(found.from, m.to.Version)
	if ahead := new(plan.AheadError); errors.As(found.err, &ahead) {
		return src, finding{}
	}
	if !found.behind {
		return src, found
	}
	edited, err := yamledit.Set(src, yamledit.Path{"spec", "version"}, m.to.Version)
	if err != nil {
		return src, finding{err: err}
	}
	return edited, found
}

func text(n *yaml11.Node) string {
	if n.IsNull() {
		return ""
	}
	return n.Text
}

// write brings the one request up to date, or closes it if there are no moves.
func (p *Pass) write(ctx context.Context, moves []*move, result *Result) {
	repo, err := p.Repo()
	if err != nil {
		if len(moves) > 0 {
			result.failChange(moves, err)
		}
		return
	}
	// The preview finds the files that are gone, any one of which would fail the whole change.
	outcome, err := repo.Preview(ctx, p.change(moves))
	if err != nil && result.Applied && len(moves) > 0 {
		// Even a request that cannot be updated may have to lose its auto-merge label.
		outcome, err = repo.Propose(ctx, p.change(moves))
	}
	if err != nil {
		result.failChange(moves, err)
		return
	}
	moves = sift(moves, result)
	if result.unsure(moves) {
		return
	}
	if result.Applied && outcome.State == datarepo.Planned {
		outcome, err = repo.Propose(ctx, p.change(moves))
	}
	if err != nil {
		result.failChange(moves, err)
		return
	}
	result.Change = &outcome
	result.addAll(moves, outcomeOf(outcome.State))
}

// sift returns the moves that the repository's files need, and reports the others.
func sift(moves []*move, result *Result) (needed []*move) {
	for _, m := range moves {
		switch {
		case m.found == nil:
			result.skip(m.file, "its file is not on the default branch")
		case m.found.err != nil:
			result.Problems = append(result.Problems, problem.New(m.file.Pos(), m.file.Subject(), "edit its file in the repository: %v", m.found.err))
		case !m.found.behind:
			result.skip(m.file, "its file in the repository is newer than the loaded data")
		default:
			needed = append(needed, m)
		}
	}
	return needed
}

func (p *Pass) change(moves []*move) datarepo.Change {
	c := datarepo.Change{
		Key: Name, Title: title, Description: description, LGTM: true,
		BranchPrefix: branchPrefix, CommitMessage: "update cluster spec fields", AutoMerge: p.AutoMerge,
	}
	if len(moves) == 1 {
		c.CommitMessage = fmt.Sprintf("update cluster %s spec fields", moves[0].file.Name)
	}
	for _, m := range moves {
		c.Edits = append(c.Edits, datarepo.Edit{Doc: m.file.Doc, Apply: m.apply})
	}
	return c
}
