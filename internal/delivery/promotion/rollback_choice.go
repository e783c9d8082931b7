package promotion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/record"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
)

// targets returns those that the rollback is for. They must be of one repository, since nothing says which of several is at fault.
func (r *Rollback) targets() ([]*saas.Target, error) {
	var chosen []*saas.Target
	var templates []string
	for _, t := range r.File.Targets {
		if t.Environment() != r.Environment || t.Disable || t.Delete {
			continue
		}
		if !slices.Contains(templates, t.Template.Name) {
			templates = append(templates, t.Template.Name)
		}
		if r.Template == "" || r.Template == t.Template.Name {
			chosen = append(chosen, t)
		}
	}
	switch {
	case len(templates) == 0:
		return nil, fmt.Errorf("it has no enabled target in %s", r.Environment)
	case len(chosen) == 0:
		return nil, fmt.Errorf("it has no resource template %q in %s%s", r.Template, r.Environment, problem.Hint(r.Template, templates))
	case slices.ContainsFunc(chosen, func(t *saas.Target) bool { return t.Template.URL != chosen[0].Template.URL }):
		return nil, fmt.Errorf("it deploys several repositories to %s: give --resource-template, one of %s", r.Environment, strings.Join(templates, ", "))
	}
	return chosen, nil
}

// movable refuses a ref that cannot be set to a commit for this environment alone.
func (r *Rollback) movable(t *saas.Target) error {
	if len(t.Images) > 0 || t.Upstream != nil {
		return fmt.Errorf("it follows the builds of the branch %s, so its ref cannot be a commit: revert the change on that branch", t.Ref)
	}
	for _, other := range r.File.Targets {
		if placeOf(other) == placeOf(t) && other.Environment() != r.Environment {
			return fmt.Errorf("it shares its ref with %s, which is in %s: give each environment a target of its own", other, other.Environment())
		}
	}
	return nil
}

// choose returns the commit to leave, and the one to go to.
func (r *Rollback) choose(ctx context.Context, t *saas.Target, deploys *record.Record) (bad, good string, err error) {
	deploys = cmp.Or(deploys, &record.Record{})
	bad, last := t.Ref, deploys.Last.Commit
	if !t.Pinned() {
		bad = last
	}
	if r.To != "" {
		good, err = r.named(ctx, t, deploys.Good)
		return bad, good, err
	}
	commits := []string{last, bad}
	for _, g := range deploys.Good {
		commits = append(commits, g.Commit)
	}
	h, err := history(ctx, r.Source, t, commits)
	if err != nil {
		return "", "", err
	}
	if last != bad && h.Contains(last, bad) {
		// The ref has been moved back, and its deploy is still to come. Running the command twice must not go back twice.
		return last, bad, nil
	}
	good, err = lastGood(deploys.Good, bad, t.Versions().BlockedVersions, h)
	return bad, good, err
}

// lastGood passes over the descendants of the bad commit, such as one that an earlier rollback left.
func lastGood(good []record.Good, bad string, blocked []string, h plan.History) (string, error) {
	for _, g := range good {
		if !h.Contains(g.Commit, bad) && !slices.Contains(blocked, g.Commit) {
			return g.Commit, nil
		}
	}
	return "", errors.New("drover has no record of an earlier good deploy of it: name a commit with --to")
}

// named returns the whole id of the commit that the person gave.
func (r *Rollback) named(ctx context.Context, t *saas.Target, good []record.Good) (string, error) {
	var known, matches []string
	for _, g := range good {
		known = append(known, fmt.Sprintf("%.7s", g.Commit))
		if strings.HasPrefix(g.Commit, r.To) {
			matches = append(matches, g.Commit)
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(r.To) < commitLength {
		return "", fmt.Errorf("%s is not the start of one of its good commits (%s): give all %d digits", r.To, cmp.Or(strings.Join(known, ", "), "none"), commitLength)
	}
	parents, err := r.Source.Parents(ctx, t, []string{r.To})
	if _, exists := parents[r.To]; err == nil && !exists {
		err = fmt.Errorf("%s has no commit %s", t.Template.URL, r.To)
	}
	return r.To, err
}
