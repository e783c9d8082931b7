// Package jobs wires each of drover's jobs to a workspace. A command makes one pass with it, and the service many.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"drover/internal/app/tell"
	"drover/internal/app/workspace"
	"drover/internal/client/kube"
	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/clusterfile"
	"drover/internal/data/datarepo"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/desired"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/check"
	"drover/internal/upgrade/graphs"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider/connect"
	"drover/internal/upgrade/provider/kubeaccess"
	ocmprovider "drover/internal/upgrade/provider/ocm"
	"drover/internal/upgrade/report"
)

// DefaultLockWait is how long a single pass waits for a lock that another holds.
const DefaultLockWait = 30 * time.Second

// UpgradesConfig describes the passes over a fleet.
type UpgradesConfig struct {
	Scope    upgrade.Scope
	RoleJobs RoleJobsConfig
	// At, if set, is the time of decisions. Only a pass that writes nothing may have it.
	At       time.Time
	LockWait time.Duration
	// MaxAge is how long Apply remembers a fact in the state.
	MaxAge time.Duration
	Tell   tell.Config
	// Simulator, if set, turns the data into an input that reaches only a simulator. Nobody is notified then.
	Simulator func(context.Context, *appinterface.Tree, upgrade.Scope) (upgrade.Input, error)
}

// Upgrades is the upgrade job. Its clients outlast a pass, and it is safe for concurrent use.
type Upgrades struct {
	Workspace *workspace.Workspace
	Config    UpgradesConfig
	// Store is that of a running service, for plans. Without it, each opens the workspace's.
	Store state.Store
	// Simulated, if set, is the input of every pass, and the workspace's data is not read.
	Simulated *upgrade.Input
	// ChoresDue wakes the chores of a running service, so that an order waits for no receiver.
	ChoresDue func()

	ocm    *ocm.Pool
	kube   *kube.Pool
	graphs *graphs.Source
}

// NewUpgrades contacts nothing yet.
func NewUpgrades(w *workspace.Workspace, cfg UpgradesConfig) *Upgrades {
	return &Upgrades{Workspace: w, Config: cfg, ocm: w.NewOCMClients(), kube: w.NewKubeClients(), graphs: newGraphSource(w.Host)}
}

// Schemas returns the kinds of datafile that a pass reads.
func (u *Upgrades) Schemas() []string {
	if u.Config.RoleJobs.Cluster == "" {
		return upgrade.Schemas()
	}
	return append(upgrade.Schemas(), clusterfile.Schema)
}

// now is the time of decisions.
func (u *Upgrades) now() time.Time {
	if u.Config.At.IsZero() {
		return u.Workspace.Host.Now()
	}
	return u.Config.At
}

// Reconciler returns one that works on the store.
func (u *Upgrades) Reconciler(store state.Store) *upgrade.Reconciler {
	pretends := u.now().Sub(u.Workspace.Host.Now()).Abs() > time.Minute
	return &upgrade.Reconciler{Store: store, Now: u.now, Pretends: pretends, LockWait: u.Config.LockWait}
}

// Input turns loaded data into the desired state of one pass, with the way to its providers.
func (u *Upgrades) Input(ctx context.Context, d workspace.Data) (input upgrade.Input, err error) {
	scope := u.Config.Scope
	if u.Config.Simulator != nil {
		input, err = u.Config.Simulator(ctx, d.Tree, scope)
		input.Problems = append(input.Problems, d.Problems...)
		return input, err
	}
	if d.Tree == nil || rules.Alone(d.Tree) {
		input.Scope = scope
		input.Fleet, err = FleetOfLogin(ctx, u.Workspace.Host, u.ocm, scope)
		if d.Tree != nil {
			input.AddRules(d.Tree)
		}
		if errors.Is(err, ocm.ErrNoLogin) && input.Problems.Failed() {
			// The file with the mistake may be the fleet's, and then no login is needed.
			err = fmt.Errorf("%s; as it is, %w", input.Problems.Summary(), err)
		}
	} else {
		input = upgrade.InputFromTree(d.Tree, nil, scope)
	}
	input.Problems = append(input.Problems, d.Problems...)
	repo, unusable := u.repo(ctx, input.Fleet)
	input.Connector = connect.Connector{
		Repo: repo,
		OCM:  ocmprovider.Access{Clients: u.ocm, Secrets: d.Secrets, RoleJobs: u.roleJobs(d)},
		Kube: kubeaccess.Access{Pool: u.kube, Secrets: d.Secrets},
	}
	input.Graphs = u.graphs
	input.Checks = check.Access{Secrets: d.Secrets, UserAgent: u.Workspace.Host.UserAgent(), Now: u.Workspace.Host.Now}
	return input, cmp.Or(err, unusable)
}

// repo returns the way to the data repository, or nil where no entry has a versionFile.
// Only then are the datafiles with its token loaded. The fleet's own lock keeps other writers off its requests.
func (u *Upgrades) repo(ctx context.Context, all *desired.Fleet) (func() (datarepo.Repo, error), error) {
	if all == nil || !all.EditsManifests() {
		return nil, nil
	}
	d, err := u.Workspace.Latest(ctx, append(u.Schemas(), datarepo.Schemas...))
	if err != nil {
		return func() (datarepo.Repo, error) { return nil, err }, nil //nolint:nilerr // It fails only the clusters that need the repository.
	}
	return u.Workspace.Repo(d, nil)
}

// LatestInput is the Input of the data that the workspace has at hand, or else can load.
func (u *Upgrades) LatestInput(ctx context.Context) (upgrade.Input, error) {
	return u.loadInput(ctx, u.Workspace.Latest)
}

func (u *Upgrades) loadInput(ctx context.Context, load func(context.Context, []string) (workspace.Data, error)) (upgrade.Input, error) {
	if u.Simulated != nil {
		return *u.Simulated, nil
	}
	if err := u.Config.RoleJobs.Check(); err != nil {
		return upgrade.Input{}, err
	}
	d, err := load(ctx, u.Schemas())
	if err != nil {
		return upgrade.Input{}, err
	}
	return u.Input(ctx, d)
}

// FleetOfLogin is the fleet where no datafile names an organization: that of the user's `ocm login`.
func FleetOfLogin(ctx context.Context, host workspace.Host, clients *ocm.Pool, scope upgrade.Scope) (*desired.Fleet, error) {
	login, err := ocm.LoadLogin(host.Getenv)
	if errors.Is(err, ocm.ErrNoLogin) {
		err = fmt.Errorf("no --data names an organization, and you are %w", err)
	}
	if err != nil {
		return nil, err
	}
	return connect.FleetOfLogin(ctx, clients, login, scope.Env, scope.OrgIDs)
}

// Plan makes a pass that writes nothing. Its only errors are of usage; other failures are in the result.
func (u *Upgrades) Plan(ctx context.Context) (*upgrade.Result, error) {
	return u.plan(ctx, func(*upgrade.Input, state.Store) {})
}

// Inspect is Plan with a close look at some clusters, for what would stop an upgrade that is not due yet.
func (u *Upgrades) Inspect(ctx context.Context, chosen func(*plan.Member) bool) (*upgrade.Result, error) {
	return u.plan(ctx, func(input *upgrade.Input, _ state.Store) { input.Inspect = chosen })
}

// Explain tells all about the cluster of a name. Its errors are those of Plan.
func (u *Upgrades) Explain(ctx context.Context, name string) (report.Explanation, error) {
	result, err := u.Inspect(ctx, func(m *plan.Member) bool { return report.MayName(name, m) })
	if err != nil {
		return report.Explanation{}, err
	}
	return report.Explain(result, name), nil
}

// plan is Plan with a step just before the pass.
func (u *Upgrades) plan(ctx context.Context, before func(*upgrade.Input, state.Store)) (*upgrade.Result, error) {
	input, err := u.loadInput(ctx, u.Workspace.Load)
	if err != nil {
		return u.notStarted(err)
	}
	store, exists := u.Store, true
	if store == nil {
		store, exists, err = u.Workspace.ReadStore(ctx)
		if err != nil {
			return u.notStarted(err)
		}
		defer store.Close()
	}
	if !exists {
		u.Workspace.Host.Notef("There is no state at %s yet, so nothing counts as soaked.", store)
	}
	bar := u.Workspace.Host.StartProgress("Reading the clusters")
	defer bar.Stop()
	r := u.Reconciler(store)
	r.Progress = bar.Set
	before(&input, store)
	return r.Plan(ctx, input), nil
}

// Apply makes a pass that writes, and does the chores. Its errors are those of Plan.
func (u *Upgrades) Apply(ctx context.Context) (*upgrade.Result, error) {
	input, err := u.loadInput(ctx, u.Workspace.Load)
	if err != nil {
		return u.notStarted(err)
	}
	store, err := u.Workspace.WriteStore(ctx)
	if err != nil {
		return u.notStarted(err)
	}
	defer store.Close()
	bar := u.Workspace.Host.StartProgress("Applying")
	defer bar.Stop()
	r := u.Reconciler(store)
	r.Progress, r.StoreFactsFor = bar.Set, u.Config.MaxAge
	result := r.Apply(ctx, input)
	result.Problems = append(result.Problems, u.doChores(ctx, u.Round(store, result.At, result))...)
	return result, nil
}

// notStarted is the result of a pass that could not start, so that every view still has its document.
func (u *Upgrades) notStarted(err error) (*upgrade.Result, error) {
	if problem.IsUsage(err) {
		return nil, err
	}
	return &upgrade.Result{At: u.now(), Problems: problem.Of(err)}, nil
}
