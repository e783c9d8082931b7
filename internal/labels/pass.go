package labels

import (
	"context"
	"errors"
	"slices"
	"sync"

	"drover/internal/datarepo"
	"drover/internal/desired"
	"drover/internal/labels/defaults"
	"drover/internal/labels/discover"
	"drover/internal/labels/fleet"
	"drover/internal/labels/labelsync"
	"drover/internal/ocm"
	"drover/internal/ocm/identity"
	"drover/internal/problem"
)

// Pass is the work that one reading of the data asks for.
type Pass struct {
	Units []Unit
	// Problems belong to no one unit.
	Problems problem.List
	// ManagedClusters counts the distinct clusters in all inventories.
	ManagedClusters int

	engine *Engine
	in     Input
	apply  bool
	// envs and orgIDs are all that the data names, in scope or not.
	envs, orgIDs []string
}

// Unit is work that runs, and fails, on its own: one fleet spec, or one part in one organization.
type Unit struct {
	Part Part
	// Key is the same in every pass, and unique.
	Key string

	name, env string
	pos       problem.Pos
	work      func(context.Context, *UnitResult)
}

// Run observes, decides and, in a pass that applies, writes.
func (u Unit) Run(ctx context.Context) *UnitResult {
	r := &UnitResult{Part: u.Part, Name: u.name, Env: u.env, pos: u.pos}
	u.work(ocm.WithLane(ctx, u.Key), r)
	return r
}

// Prepare reads the files, and contacts nothing.
func (e *Engine) Prepare(in Input, apply bool) *Pass {
	if in.Repo == nil {
		in.Repo = func() (datarepo.Repo, error) { return nil, errors.New("no data repository is set") }
	}
	in.Repo = sync.OnceValues(in.Repo)
	specs, orgs := fleet.Load(in.Tree), desired.Load(in.Tree)
	p := &Pass{engine: e, in: in, apply: apply, ManagedClusters: specs.ManagedClusters(), Problems: slices.Concat(in.Problems, in.Tree.Problems)}
	for _, org := range orgs.Orgs {
		p.envs, p.orgIDs = append(p.envs, envName(org.Env)), append(p.orgIDs, org.ID)
	}
	for _, s := range specs.Units {
		p.envs = append(p.envs, envName(s.Env))
	}
	for _, part := range e.Options.Selected() {
		switch part {
		case Fleet:
			p.addFleet(specs)
		case Sync:
			p.addSync(orgs, specs.Reserved())
		case Defaults:
			p.addDefaults()
		}
	}
	p.checkScope()
	return p
}

func envName(env *desired.Environment) string {
	if env == nil {
		return ""
	}
	return env.Name
}

// checkScope reports a name that matches nothing: the pass would look clean and do nothing.
func (p *Pass) checkScope() {
	o := p.engine.Options
	if o.Env != "" && !slices.Contains(p.envs, o.Env) {
		p.Problems = append(p.Problems, problem.New(problem.Pos{}, "", "nothing is in the environment %q%s", o.Env, problem.Hint(o.Env, p.envs)))
	}
	for _, id := range o.OrgIDs {
		if !slices.Contains(p.orgIDs, id) {
			p.Problems = append(p.Problems, problem.New(problem.Pos{}, "", "no organization has the id %q%s", id, problem.Hint(id, p.orgIDs)))
		}
	}
}

// add keeps a unit that is in scope. One with no organization may write to any.
func (p *Pass) add(u Unit, orgID string) {
	switch o := p.engine.Options; {
	case o.Env != "" && u.env != "" && u.env != o.Env:
	case orgID == "" && len(o.OrgIDs)+len(o.ExcludeOrgIDs) > 0:
		p.Problems = append(p.Problems, problem.Warn(u.pos, u.name, "left out: it is not limited to one organization, and this run is"))
	case len(o.OrgIDs) > 0 && !slices.Contains(o.OrgIDs, orgID), slices.Contains(o.ExcludeOrgIDs, orgID):
	default:
		p.Units = append(p.Units, u)
	}
}

func (p *Pass) client(ctx context.Context, env *desired.Environment, login desired.Login) (*ocm.Client, error) {
	return p.engine.Clients.As(ctx, env.URL, identity.Login(login), p.in.Secrets)
}

func (p *Pass) addFleet(specs *fleet.Specs) {
	var titles []string
	for _, s := range specs.Units {
		titles = append(titles, s.RequestTitle())
		p.add(Unit{
			Part: Fleet, Key: "fleet:" + s.Doc.Path, name: s.Name, env: envName(s.Env), pos: s.Pos,
			work: func(ctx context.Context, r *UnitResult) { p.runFleet(ctx, s, r) },
		}, s.OrgID)
	}
	p.addTidying(Fleet, fleet.RequestLabel, titles)
}

func (p *Pass) runFleet(ctx context.Context, s *fleet.Spec, r *UnitResult) {
	var snap fleet.Snapshot
	var client *ocm.Client
	if !s.Problems.Failed() {
		if client, snap.Err = p.client(ctx, s.Env, s.Login); snap.Err == nil {
			snap = fleet.Observe(ctx, client, s, p.engine.Now())
		}
	}
	d := fleet.Decide(s, snap)
	r.Notes, r.Problems, r.Figures = d.Notes, d.Problems, &d.Figures
	r.Blind, r.Failed = snap.Err != nil || s.Problems.Failed(), snap.Err != nil || readFailed(&snap.World)
	r.take(d.Actions)
	p.edit(ctx, d.Change, r)
	p.write(ctx, client, r, nil)
}

func (p *Pass) addDefaults() {
	var titles []string
	for _, u := range defaults.Load(p.in.Tree) {
		titles = append(titles, u.RequestTitle())
		p.add(Unit{
			Part: Defaults, Key: "defaults:" + u.Doc.Path, name: u.Name, env: envName(u.Env), pos: u.Pos,
			work: func(ctx context.Context, r *UnitResult) { p.runDefaults(ctx, u, r) },
		}, u.OrgID)
	}
	p.addTidying(Defaults, defaults.RequestLabel, titles)
}

func (p *Pass) runDefaults(ctx context.Context, u *defaults.Unit, r *UnitResult) {
	var snap defaults.Snapshot
	if !u.Problems.Failed() {
		var client *ocm.Client
		if client, snap.Err = p.client(ctx, u.Env, u.Login); snap.Err == nil {
			snap = defaults.Observe(ctx, client, u)
		}
	}
	d := defaults.Decide(u, snap)
	r.Notes, r.Problems = d.Notes, d.Problems
	r.Blind, r.Failed = snap.Err != nil || u.Problems.Failed(), snap.Err != nil || readFailed(&snap.World)
	r.take(d.Actions)
	p.edit(ctx, d.Change, r)
}

// readFailed reports whether a read about a single cluster failed.
func readFailed(w *discover.World) bool {
	for _, fact := range w.External {
		if fact.Err != nil {
			return true
		}
	}
	for id := range w.Probes {
		if _, err := w.Gone(id); err != nil {
			return true
		}
	}
	return false
}

func (p *Pass) addSync(known *desired.Fleet, reserved labelsync.Reserved) {
	options := labelsync.Options{Prefixes: p.engine.Options.prefixes(), Reserved: reserved, Prune: p.engine.Options.Prune}
	orgs, problems := labelsync.Load(p.in.Tree, known, options.Prefixes, reserved)
	p.Problems = slices.Concat(p.Problems, known.Problems, problems)
	for _, org := range orgs {
		p.add(Unit{
			Part: Sync, Key: "sync:" + org.ID, name: org.Name, env: envName(org.Env), pos: org.Pos,
			work: func(ctx context.Context, r *UnitResult) { p.runSync(ctx, org, options, r) },
		}, org.ID)
	}
}

func (p *Pass) runSync(ctx context.Context, org *labelsync.Org, options labelsync.Options, r *UnitResult) {
	r.Problems = org.Mistakes()
	if len(org.Clusters) == 0 && (org.Disabled || org.Problems.Failed()) {
		return
	}
	var snap labelsync.Snapshot
	client, err := p.client(ctx, org.Env, org.Env.Login)
	if err == nil {
		snap, err = labelsync.Observe(ctx, client, org, options)
	}
	if err != nil {
		r.Blind = true
		r.fail(org.Pos, "organization "+org.Name, "%v", err)
		return
	}
	d := labelsync.Decide(org, snap, options)
	r.Notes, r.Prunable = d.Notes, d.Prunable
	r.take(d.Actions)
	p.write(ctx, client, r, labelsync.WaitsFor)
}
