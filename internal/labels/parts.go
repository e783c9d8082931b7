package labels

import (
	"context"
	"maps"
	"slices"
	"sync"

	"drover/internal/client/ocm"
	"drover/internal/labels/defaults"
	"drover/internal/labels/discover"
	"drover/internal/labels/fleet"
	"drover/internal/labels/labelsync"
	"drover/internal/policy/desired"
)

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
		client, snap.Err = p.client(ctx, s.Env, s.Login)
		if snap.Err == nil {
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
		s := &survey{unit: u}
		titles, p.surveys[u.OrgID] = append(titles, u.RequestTitle()), s
		p.add(Unit{
			Part: Defaults, Key: "defaults:" + u.Doc.Path, name: u.Name, env: envName(u.Env), pos: u.Pos,
			work: func(ctx context.Context, r *UnitResult) { p.runDefaults(ctx, s, r) },
		}, u.OrgID)
	}
	p.addTidying(Defaults, defaults.RequestLabel, titles)
}

// survey is the one reading of an organization that its default policies need. The sync
// takes its subscriptions from there too, which saves a request per 100 clusters.
type survey struct {
	unit *defaults.Unit
	once sync.Once
	snap defaults.Snapshot
}

func (p *Pass) observe(ctx context.Context, s *survey) defaults.Snapshot {
	s.once.Do(func() {
		if u := s.unit; !u.Problems.Failed() {
			var client *ocm.Client
			client, s.snap.Err = p.client(ctx, u.Env, u.Login)
			if s.snap.Err == nil {
				s.snap = defaults.Observe(ctx, client, u)
			}
		}
	})
	return s.snap
}

// lister asks OCM itself unless a survey with the same login has the answer.
func (p *Pass) lister(client *ocm.Client, login desired.Login) labelsync.Lister {
	return func(ctx context.Context, orgID string) ([]ocm.Subscription, error) {
		if s := p.surveys[orgID]; s != nil && s.unit.Login == login {
			if snap := p.observe(ctx, s); snap.Err == nil && len(snap.Subscriptions) > 0 {
				return slices.DeleteFunc(slices.Collect(maps.Values(snap.Subscriptions)), func(sub ocm.Subscription) bool { return !discover.Live(sub) }), nil
			}
		}
		return client.Subscriptions(ctx, orgID)
	}
}

func (p *Pass) runDefaults(ctx context.Context, s *survey, r *UnitResult) {
	u, snap := s.unit, p.observe(ctx, s)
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
		snap, err = labelsync.Observe(ctx, client, p.lister(client, org.Env.Login), org, options)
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
