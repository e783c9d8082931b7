// Package labels makes passes of the three parts that concern labels: the fleet labeler, the
// label sync and default policies. It reads for them, and carries out what they decide.
package labels

import (
	"context"
	"slices"
	"sync"
	"time"

	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/data/secret"
	"drover/internal/labels/defaults"
	"drover/internal/labels/fleet"
	"drover/internal/labels/labelsync"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
)

// unitsAtOnce bounds memory; the clients' limiter bounds requests.
const unitsAtOnce = 8

// Part is one of the three things that a pass does. Each can run alone.
type Part string

// The parts.
const (
	Fleet    Part = "fleet"
	Sync     Part = "sync"
	Defaults Part = "defaults"
)

// Parts returns every part.
func Parts() []Part { return []Part{Fleet, Sync, Defaults} }

// Integration returns the part's name in qontract-reconcile.
func (p Part) Integration() string {
	return map[Part]string{Fleet: fleet.Integration, Sync: labelsync.Integration, Defaults: defaults.Integration}[p]
}

// Schemas returns the kinds of datafile that a pass reads. The sync alone needs the fleet specs too, to spare their labels.
func Schemas() []string {
	return slices.Concat(fleet.Schemas(), labelsync.Schemas(), defaults.Schemas(), datarepo.Schemas)
}

// Options say what a pass covers. The zero value covers everything, and deletes no label.
type Options struct {
	Only []Part
	// Managed and Ignored are the sync's prefixes. Nil means the default; an empty list means none.
	Managed, Ignored []string
	Prune            bool
	// Env is an environment's name.
	Env                   string
	OrgIDs, ExcludeOrgIDs []string
}

// Selected returns the parts that a pass runs.
func (o Options) Selected() []Part {
	return slices.DeleteFunc(Parts(), func(p Part) bool { return len(o.Only) > 0 && !slices.Contains(o.Only, p) })
}

func (o Options) prefixes() labelsync.Prefixes {
	p := labelsync.DefaultPrefixes()
	if o.Managed != nil {
		p.Managed = o.Managed
	}
	if o.Ignored != nil {
		p.Ignored = o.Ignored
	}
	return p
}

// Input is the desired state of one pass.
type Input struct {
	Tree    *appinterface.Tree
	Secrets secret.Reader
	// Repo says where edits go. It is asked at most once, and only by a part that edits files.
	Repo func() (datarepo.Repo, error)
	// Problems are those met while loading, other than the tree's own.
	Problems problem.List
}

// Engine makes passes. It is safe for concurrent use.
type Engine struct {
	Clients *ocm.Pool
	Options Options
	Now     func() time.Time

	// editing keeps this process's units from waiting on each other for the repository's lock.
	editing sync.Mutex
}

// Plan makes a pass that writes nothing.
func (e *Engine) Plan(ctx context.Context, in Input) *Result { return e.Prepare(in, false).Run(ctx) }

// Apply makes a pass that writes labels and edits datafiles.
func (e *Engine) Apply(ctx context.Context, in Input) *Result { return e.Prepare(in, true).Run(ctx) }

// Run runs all units of the pass.
func (p *Pass) Run(ctx context.Context) *Result {
	r := &Result{Applied: p.apply, Problems: p.Problems, Units: make([]*UnitResult, len(p.Units))}
	parallel.Each(unitsAtOnce, p.Units, func(i int, u Unit) {
		r.Units[i] = u.Run(ctx)
	})
	return r
}

// Validate returns the mistakes in fleet specs, default policies and the labels that files ask for. It contacts nothing.
func Validate(tree *appinterface.Tree, o Options) problem.List {
	orgs, all := labelsync.Load(tree, desired.Load(tree), o.prefixes(), fleet.Load(tree).Reserved())
	for _, org := range orgs {
		all = append(all, org.Mistakes()...)
	}
	return slices.Concat(all, fleet.Validate(tree), defaults.Validate(tree)).Sorted()
}
