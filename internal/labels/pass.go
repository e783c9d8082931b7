package labels

import (
	"context"
	"errors"
	"slices"
	"sync"

	"drover/internal/client/ocm"
	"drover/internal/data/datarepo"
	"drover/internal/labels/fleet"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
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
	// surveys are by organization id.
	surveys map[string]*survey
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
	p := &Pass{engine: e, in: in, apply: apply, surveys: map[string]*survey{}, ManagedClusters: specs.ManagedClusters(), Problems: slices.Concat(in.Problems, in.Tree.Problems)}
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
	credentials, err := login.Credentials(ctx, p.in.Secrets)
	if err != nil {
		return nil, err
	}
	return p.engine.Clients.Client(env.URL, credentials), nil
}
