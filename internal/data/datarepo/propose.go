package datarepo

import (
	"context"
	"errors"
	"slices"
)

func (r remote) apply(ctx context.Context, p proposal) (Outcome, error) {
	switch {
	case !p.writes():
		return p.atRest(), nil
	case p.close:
		return p.outcome(Closed), r.close(ctx, p.open, p.base, digest(p.Key))
	}
	if p.push {
		// First, or a commit that needs review could merge without one.
		if err := r.amend(ctx, p.open, amendment{remove: p.amendment.remove}); err != nil {
			return Outcome{}, err
		}
		p.amendment.remove = nil
		message := p.CommitMessage + "\n\n" + seal(digest(p.Key), p.files)
		if err := r.forge.push(ctx, push{p.branch.name, p.base.sha, message, p.branch.head, p.files}); err != nil {
			return Outcome{}, doing(err, "commit to branch %s", p.branch.name)
		}
	}
	if !p.creates() {
		return p.outcome(Updated), r.amend(ctx, p.open, p.amendment)
	}
	var err error
	p.open, err = r.create(ctx, p)
	return p.outcome(Opened), err
}

func (r remote) amend(ctx context.Context, open request, a amendment) error {
	if a.empty() {
		return nil
	}
	return doing(r.forge.amend(ctx, open, a), "update %s", open.url)
}

func (r remote) create(ctx context.Context, p proposal) (request, error) {
	labels := slices.Clone(p.Labels)
	if p.AutoMerge != "" {
		labels = append(labels, p.AutoMerge)
	}
	wanted := request{branch: p.branch.name, title: shorten(p.Title, maxTitle), description: describe(p.Change), labels: labels}
	made, err := r.forge.create(ctx, wanted, p.base.name)
	if err == nil {
		return made, nil
	}
	// It may have landed all the same. If this look fails too, the next pass finds it.
	all, _ := r.requests(ctx)
	made = find(all, p.Change)
	if made.number == 0 {
		return made, doing(err, "open a request for branch %s", p.branch.name)
	}
	return made, r.amend(ctx, made, amendment{add: slices.DeleteFunc(labels, made.has)})
}

// close also deletes the branch, unless it holds someone else's work.
func (r remote) close(ctx context.Context, open request, base tip, keyDigest string) error {
	if err := r.forge.amend(ctx, open, amendment{close: true}); err != nil {
		return doing(err, "close %s", open.url)
	}
	b, err := r.inspect(ctx, open.branch, base.sha, keyDigest)
	if err != nil || b.foreign || len(b.files) == 0 {
		return err
	}
	if err = stillAt(ctx, r.forge, b.name, b.head); err == nil {
		err = r.forge.deleteBranch(ctx, b.name)
	}
	return doing(err, "delete branch %s of the closed %s", b.name, open.url)
}

func (r remote) CloseOthers(ctx context.Context, label string, keep func(string) bool) ([]Outcome, error) {
	all, err := r.requests(ctx)
	unwanted := slices.DeleteFunc(all, func(open request) bool {
		n, noted := open.note()
		return !noted || open.readable() != nil || !open.has(label) || keep(n.Title)
	})
	if len(unwanted) == 0 {
		return nil, doing(err, "%s", r)
	}
	base, err := r.tip(ctx)
	if err != nil {
		return nil, doing(err, "%s", r)
	}
	var closed []Outcome
	var failures []error
	for _, open := range unwanted {
		n, _ := open.note()
		if err := r.close(ctx, open, base, n.Key); err != nil {
			failures = append(failures, err)
		} else {
			closed = append(closed, Outcome{State: Closed, URL: open.url})
		}
	}
	return closed, errors.Join(failures...)
}
