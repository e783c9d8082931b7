package datarepo

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"drover/internal/client/outbound"
)

// remote remembers nothing between calls: all that it needs is on the forge.
type remote struct {
	forge        forge
	url, dataDir string
}

func newRemote(u *url.URL, o Options) Repo {
	a := &api{readToken: o.Token, client: outbound.NewClient(o.Transport, callTimeout)}
	if o.GitHub {
		a.base = gitHubAPI(u)
		return remote{gitHub{a}, u.String(), o.DataDir}
	}
	a.base = gitLabAPI(u)
	return remote{gitLab{a}, u.String(), o.DataDir}
}

func (r remote) String() string { return r.url }

// doing names the step that failed, if one did.
func doing(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

// tip is the default branch at one commit.
type tip struct{ name, sha string }

// proposal is all that was read for a change, and what must be written for it.
type proposal struct {
	Change
	base tip
	// files are those that differ from the default branch.
	files []file
	// open has no number if there is no request.
	open        request
	branch      branch
	push, close bool
	amendment   amendment
	// stuck is set if the request is out of date and may not be rewritten.
	stuck error
}

func (p proposal) writes() bool { return p.push || p.close || p.creates() || !p.amendment.empty() }

func (p proposal) creates() bool { return p.open.number == 0 && len(p.files) > 0 }

func (p proposal) outcome(s State) Outcome {
	return Outcome{State: s, URL: p.open.url, Diff: diff(p.files)}
}

func (p proposal) atRest() Outcome {
	if len(p.files) == 0 {
		return Outcome{State: Unchanged}
	}
	return p.outcome(Open)
}

func (r remote) Preview(ctx context.Context, c Change) (Outcome, error) {
	p, err := r.plan(ctx, c, true)
	if err = errors.Join(err, p.stuck); err != nil {
		return Outcome{}, doing(err, "%s", r)
	}
	if p.writes() {
		return p.outcome(Planned), nil
	}
	return p.atRest(), nil
}

func (r remote) Propose(ctx context.Context, c Change) (Outcome, error) {
	p, err := r.plan(ctx, c, false)
	if err != nil {
		return Outcome{}, doing(err, "%s", r)
	}
	done, err := r.apply(ctx, p)
	if err = errors.Join(err, p.stuck); err != nil {
		return Outcome{}, doing(err, "%s", r)
	}
	return done, nil
}

func (r remote) plan(ctx context.Context, c Change, skipMissing bool) (p proposal, err error) {
	p.Change = c
	all, err := r.requests(ctx)
	if err != nil {
		return p, err
	}
	p.open = find(all, c)
	if p.open.number == 0 && len(c.Edits) == 0 {
		return p, nil
	}
	if err := p.open.readable(); err != nil {
		return p, err
	}
	p.base, err = r.tip(ctx)
	if err != nil {
		return p, err
	}
	p.files, err = r.edit(ctx, c.Edits, p.base, skipMissing)
	if err != nil {
		return p, err
	}
	switch {
	case len(p.files) == 0:
		p.close = p.open.number != 0
		return p, nil
	case p.open.number != 0:
		return r.planUpdate(ctx, p, skipMissing)
	}
	p.open = predecessor(all, c)
	if p.open.number != 0 {
		return p, nil
	}
	p.branch, err = r.freeBranch(ctx, c, p.base.sha)
	p.push = !p.branch.holds(p.files)
	if err != nil || !p.push || p.branch.head == "" {
		return p, err
	}
	// Pages are offsets, so a merge between two can hide this branch's request, whose labels might let the push merge unreviewed.
	all, err = r.requests(ctx)
	if err == nil && find(all, c).number != 0 {
		err = errors.New("the open requests changed while they were read; the next pass looks again")
	}
	return p, err
}

func (r remote) planUpdate(ctx context.Context, p proposal, skipMissing bool) (_ proposal, err error) {
	p.branch, err = r.inspect(ctx, p.open.branch, p.base.sha, digest(p.Key))
	if err != nil {
		return p, err
	}
	if p.branch.foreign {
		lacking, err := r.edit(ctx, p.Edits, tip{p.branch.name, p.branch.head}, skipMissing)
		p.stuck = err
		if len(lacking) > 0 {
			p.stuck = fmt.Errorf("%s is out of date, and its branch has someone else's commits; merge or close it", p.open.url)
		}
		// Only drover's own commit may merge unreviewed.
		p.AutoMerge = ""
	} else {
		p.push = !p.branch.holds(p.files)
	}
	p.amendment = amendmentFor(p.open, p.Change)
	_, noted := p.open.note()
	unknown := slices.ContainsFunc(p.open.labels, func(l string) bool { return !slices.Contains(p.Labels, l) })
	if p.push && p.AutoMerge == "" && unknown && !noted {
		return p, fmt.Errorf("%s needs a review now, but its description no longer tells which label would merge it without one; close it", p.open.url)
	}
	return p, nil
}

// find returns the change's open request. One whose note was edited away is known by its branch.
func find(all []request, c Change) request {
	names := branchesFor(c)
	for _, r := range all {
		if n, noted := r.note(); slices.Contains(names, r.branch) && (!noted || n.Key == digest(c.Key)) {
			return r
		}
	}
	return request{}
}

// predecessor returns a request for the same thing that qontract-reconcile left open.
func predecessor(all []request, c Change) request {
	for _, r := range all {
		if _, noted := r.note(); !noted && r.title == c.Title && strings.HasPrefix(r.branch, c.BranchPrefix) {
			return r
		}
	}
	return request{}
}

func (r remote) requests(ctx context.Context) ([]request, error) {
	all, err := r.forge.requests(ctx)
	if errors.Is(err, errNotFound) {
		err = fmt.Errorf("%w; check the address, the kind of host, and that the token may see the repository", err)
	}
	return all, doing(err, "list the open requests")
}

func (r remote) tip(ctx context.Context) (t tip, err error) {
	t.name, err = r.forge.defaultBranch(ctx)
	if err == nil {
		t.sha, err = r.forge.head(ctx, t.name)
	}
	return t, doing(err, "find the default branch")
}

func (r remote) edit(ctx context.Context, edits []Edit, at tip, skipMissing bool) ([]file, error) {
	return applyEdits(edits, r.locate, func(path string) ([]byte, error) {
		src, err := r.forge.read(ctx, path, at.sha)
		switch {
		case errors.Is(err, errNotFound) && skipMissing:
			return nil, errSkip
		case errors.Is(err, errNotFound):
			return nil, fmt.Errorf("%s is not on branch %s", path, at.name)
		case err == nil && !utf8.Valid(src):
			return nil, fmt.Errorf("%s is not UTF-8 text", path)
		}
		return src, doing(err, "read %s", path)
	})
}

func (r remote) locate(edit Edit) (string, error) {
	name, inData, err := edit.place()
	if !inData {
		return name, err
	}
	return path.Join(r.dataDir, name), nil
}
