// Package plan decides what a deploy does in one namespace: what to create, update and prune.
package plan

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/delivery/manifest"
	"drover/internal/lib/problem"
)

// Wanted is a rendered object, and the target that it is from.
type Wanted struct {
	manifest.Object
	Pos    problem.Pos
	Target string
	// Owner is the Name of its Source.
	Owner string
}

// Namespace is a snapshot of one. The cluster-wide objects count as a namespace without a name.
type Namespace struct {
	Name   string
	Wanted []Wanted
	// Live are all objects of the managed kinds and names, each in the version that is wanted of it.
	Live []manifest.Object
	// Data are the other Secrets and ConfigMaps that Needs asks for, as far as they exist.
	Data []manifest.Object
	// Sources are the targets that deploy here.
	Sources []Source
	// Keep says why nothing may be pruned here.
	Keep string
}

// Terms are what the saas file says.
type Terms struct {
	File                         string
	Takeover, Compare, CheckData bool
	// AllowMassPrune lifts the guard against a render that has lost its objects.
	AllowMassPrune bool
	// Rival reports whether a caller is another file that still owns its objects.
	Rival func(caller string) bool
}

// Verb is what happens to an object.
type Verb string

// The verbs.
const (
	Create    Verb = "create"
	Update    Verb = "update"
	Delete    Verb = "delete"
	Unchanged Verb = "unchanged"
)

// Change is the fate of one object. Wanted is as it is sent, and has no Object for a deletion.
type Change struct {
	Verb Verb
	Wanted
	Live manifest.Object
	// Note says why, where a diff does not.
	Note string
	// Recreate is set for an update that no patch can make.
	Recreate bool
}

// Plan is the outcome for one namespace.
type Plan struct {
	Changes []Change
	// Recycled are the changed Secrets and ConfigMaps whose users must restart.
	Recycled []manifest.Object
	Problems problem.List
}

func (p *Plan) fail(w Wanted, format string, args ...any) {
	p.Problems = append(p.Problems, problem.New(w.Pos, "target "+w.Target, format, args...))
}

func key(o manifest.Object) string { return o.APIVersion() + " " + o.Ref() }

// Decide leaves the snapshot as it was.
func Decide(ns Namespace, terms Terms, now time.Time) (p Plan) {
	if terms.CheckData {
		p.checkData(ns)
		if p.Problems.Failed() {
			return p
		}
	}
	live, wanted := map[string]manifest.Object{}, map[string][]Wanted{}
	for _, o := range ns.Live {
		live[key(o)] = o
	}
	for _, w := range ns.Wanted {
		wanted[w.Ref()] = append(wanted[w.Ref()], w)
	}
	// What pods use comes before the pods.
	for _, w := range slices.SortedStableFunc(slices.Values(ns.Wanted), func(a, b Wanted) int { return cmp.Compare(Stage(a.Object), Stage(b.Object)) }) {
		twins := slices.DeleteFunc(slices.Clone(wanted[w.Ref()]), func(other Wanted) bool { return other.Group() != w.Group() })
		switch own := w.Meta("namespace"); {
		case len(twins) > 1:
			p.fail(w, "%s is rendered %d times, by the targets at %s and %s", w.Ref(), len(twins), twins[0].Pos.Where(), twins[1].Pos.Where())
		case own != "" && ns.Name != "" && own != ns.Name:
			p.fail(w, "%s names the namespace %s, and the target's is %s", w.Ref(), own, ns.Name)
		default:
			p.want(w, live[key(w.Object)], ns.Name, terms, now)
		}
	}
	p.markOwners(ns)
	p.prune(ns, wanted, terms)
	if !terms.AllowMassPrune {
		p.guardPruning(ns)
	}
	return p
}

// Stage orders the kinds for applying, lowest first.
func Stage(o manifest.Object) int {
	switch {
	case o.Kind() == "Namespace" || o.Kind() == "CustomResourceDefinition":
		return 0
	case slices.Contains([]string{"Secret", "ConfigMap", "ServiceAccount", "Role", "ClusterRole", "PersistentVolumeClaim"}, o.Kind()):
		return 1
	}
	return 2
}

func (p *Plan) want(w Wanted, live manifest.Object, namespace string, terms Terms, now time.Time) {
	caller := live.Annotation(manifest.CallerKey)
	if terms.Rival(caller) && !terms.Takeover {
		p.fail(w, "%s belongs to the saas file %s; deprecate that file, or set takeover in this one", w.Ref(), caller)
		return
	}
	c := Change{Verb: Update, Wanted: w, Live: live}
	c.Object = w.Copy()
	if i := slices.IndexFunc(p.Recycled, c.Mounts); i >= 0 && live != nil && c.Restartable() {
		c.Set(now.UTC().Format(time.RFC3339), "spec", "template", "metadata", "annotations", manifest.RestartedKey)
		c.Note = "restarts, since " + p.Recycled[i].Ref() + " changes"
	}
	c.KeepRestarts(live)
	sum, err := c.Sum()
	switch {
	case err != nil:
		p.fail(w, "%s: %v", w.Ref(), err)
		return
	case live == nil:
		c.Verb = Create
	case hasFailed(live):
		c.Recreate, c.Note = true, "deleted and created to run again, since it has failed"
	case c.StopsBeingHeadless(live):
		c.Recreate, c.Note = true, "deleted and created, since it is no longer headless"
	case caller != terms.File || live.Annotation(manifest.IntegrationKey) != manifest.Integration:
		c.Note = "adopts it from " + cmp.Or(caller, "no saas file")
	case !terms.Compare:
		c.Note = "compare is false"
	case sum == live.Annotation(manifest.SumKey) && c.Covered(live):
		c.Verb = Unchanged
	}
	c.Object = c.Stamped(terms.File, sum, now)
	if namespace != "" {
		c.Set(namespace, "metadata", "namespace")
	} else if metadata, ok := c.Object["metadata"].(map[string]any); ok {
		delete(metadata, "namespace")
	}
	if c.Verb != Unchanged && c.Annotation("qontract.recycle") == "true" && (c.Is("Secret") || c.Is("ConfigMap")) {
		p.Recycled = append(p.Recycled, c.Object)
	}
	p.Changes = append(p.Changes, c)
}

func hasFailed(live manifest.Object) bool {
	_, err := live.Progress()
	return live.RunsOnce() && err != nil
}

// prune goes by kind and name alone, since one object can be served under two groups.
func (p *Plan) prune(ns Namespace, wanted map[string][]Wanted, terms Terms) {
	seen, kept := map[string]bool{}, 0
	for _, o := range ns.Live {
		id := o.Ref() + o.Meta("uid")
		owned := o.Deployed() && o.Annotation(manifest.CallerKey) == terms.File
		// Outside a namespace, a takeover would claim all of the cluster's.
		stray := !o.Deployed() && terms.Takeover && ns.Name != "" && manifest.Get(o, "metadata", "ownerReferences") == nil
		if wanted[o.Ref()] != nil || seen[id] || !owned && !stray || o.Meta("deletionTimestamp") != "" {
			continue
		}
		seen[id] = true
		if ns.Keep != "" {
			kept++
			continue
		}
		p.Changes = append(p.Changes, Change{Verb: Delete, Live: o})
	}
	if kept > 0 {
		p.Problems = append(p.Problems, problem.Warn(problem.Pos{}, cmp.Or(ns.Name, "cluster-wide objects"), "nothing is pruned, since %s; objects that stay: %d", ns.Keep, kept))
	}
}
