package plan

import (
	"fmt"
	"slices"
	"strings"

	"drover/internal/delivery/manifest"
	"drover/internal/lib/problem"
)

// Source is a target, as far as pruning must know it.
type Source struct {
	// Name tells it from the file's other targets in its namespace, and Target is how problems name it.
	Name, Target string
	Pos          problem.Pos
	Delete       bool
	// Rendered counts its objects of managed kinds, and LeftOut are the others.
	Rendered int
	LeftOut  []manifest.Object
}

// markOwners notes each object's target where there are several, so that a later deploy can tell whose objects it would prune.
func (p *Plan) markOwners(ns Namespace) {
	if len(ns.Sources) < 2 || ns.Name == "" {
		return
	}
	for _, c := range p.Changes {
		c.Set(c.Owner, "metadata", "annotations", manifest.TargetKey)
	}
}

// guardPruning fails the plan where its deletions look like a slip in a template.
func (p *Plan) guardPruning(ns Namespace) {
	// Objects whose target is not known are under "".
	doomed := map[string][]manifest.Object{}
	for _, c := range p.Changes {
		if c.Verb != Delete {
			continue
		}
		owner := c.Live.Annotation(manifest.TargetKey)
		if !slices.ContainsFunc(ns.Sources, func(s Source) bool { return s.Name == owner }) {
			owner = ""
		}
		doomed[owner] = append(doomed[owner], c.Live)
	}
	for i, s := range ns.Sources {
		if s.Delete {
			continue
		}
		why := s.slip(slices.Concat(doomed[s.Name], doomed[""]))
		if why == "" {
			why = most(doomed[s.Name], p.staying(ns, s.Name))
		}
		// Objects of no known target are judged once, against all that stay. They may be those of a target that is to be deleted.
		if why == "" && i == 0 && !slices.ContainsFunc(ns.Sources, func(s Source) bool { return s.Delete }) {
			why = most(doomed[""], p.staying(ns, ""))
		}
		if why != "" {
			p.Problems = append(p.Problems, problem.New(s.Pos, "target "+s.Target,
				"nothing is pruned, since %s; if that is meant, run deploy apply --allow-mass-prune, or remove the whole target with delete: true", why))
		}
	}
}

// slip says why the target's render cannot be trusted to prune these objects.
func (s Source) slip(doomed []manifest.Object) string {
	for _, live := range doomed {
		for _, o := range s.LeftOut {
			_, near := problem.Nearest(o.Kind(), []string{live.Kind()})
			if o.Name() == live.Name() && (near || o.Kind() == "" || o.Kind() == live.Kind()) {
				return fmt.Sprintf("%s is still rendered, but with apiVersion %q and kind %q, which the file does not manage", live.Ref(), o.APIVersion(), o.Kind())
			}
		}
	}
	if s.Rendered == 0 && len(doomed) > 0 {
		return "it renders no objects, and would lose " + listed(doomed)
	}
	return ""
}

// staying counts the live objects that one target still wants, or any target if owner is empty.
func (p *Plan) staying(ns Namespace, owner string) (count int) {
	if ns.Name == "" {
		// Cluster-wide objects are only a part of their targets.
		for _, s := range ns.Sources {
			count += s.Rendered
		}
		return count
	}
	for _, c := range p.Changes {
		if c.Verb != Delete && c.Live != nil && (owner == "" || c.Owner == owner) {
			count++
		}
	}
	return count
}

// most does not count Jobs, which often get a new name in each deploy, nor what a takeover clears away. One object alone may be renamed.
func most(doomed []manifest.Object, staying int) string {
	doomed = slices.DeleteFunc(slices.Clone(doomed), func(o manifest.Object) bool { return o.RunsOnce() || !o.Deployed() })
	if len(doomed) <= max(staying, 1) {
		return ""
	}
	return fmt.Sprintf("%d of %d objects would go: %s", len(doomed), len(doomed)+staying, listed(doomed))
}

func listed(objects []manifest.Object) string {
	const named = 3
	var refs []string
	for _, o := range objects[:min(len(objects), named)] {
		refs = append(refs, o.Ref())
	}
	if len(objects) > named {
		refs = append(refs, fmt.Sprintf("and %d more", len(objects)-named))
	}
	return strings.Join(refs, ", ")
}
