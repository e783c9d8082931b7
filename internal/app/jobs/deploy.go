package jobs

import (
	"context"
	"time"

	"drover/internal/app/workspace"
	"drover/internal/client/kube"
	"drover/internal/delivery/deploy"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/render"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/lib/problem"
	"drover/internal/runtime/notify"
)

const deployPoll = 4 * time.Second

var errNoSaasFiles = problem.Usagef("this needs saas files: give --data")

// Deploy brings the objects of a saas file to the namespaces of an environment.
type Deploy struct {
	SaasFile, Environment string
	// Helm is the program for the helm provider.
	Helm              string
	Workers           int
	Timeout, LockWait time.Duration
	Sinks             []notify.Sink
	// SlackAPI is for the Slack workspaces that saas files name.
	SlackAPI string
	// Context is added to notifications.
	Context string
	// AllowMassPrune and Artifacts are the engine's.
	AllowMassPrune bool
	Artifacts      deploy.Artifacts
}

// LoadSaas returns the saas files of the workspace's latest data.
func LoadSaas(ctx context.Context, w *workspace.Workspace) (workspace.Data, *saas.Set, error) {
	d, err := w.Latest(ctx, saas.Schemas())
	if err != nil {
		return d, nil, err
	}
	if d.Tree == nil {
		return d, nil, errNoSaasFiles
	}
	return d, saas.Load(d.Tree, d.Settings), nil
}

// load returns the saas files. Where the job names one, a qontract-server is asked only for what that needs.
func (j Deploy) load(ctx context.Context, w *workspace.Workspace) (workspace.Data, *saas.Set, error) {
	if j.SaasFile == "" {
		return LoadSaas(ctx, w)
	}
	d, err := w.LatestPart(ctx, saas.Schemas(), saas.SchemasOfOne())
	if err != nil {
		return d, nil, err
	}
	if d.Tree == nil {
		return d, nil, errNoSaasFiles
	}
	set, err := saas.LoadOne(ctx, d.Tree, d.Settings, j.SaasFile)
	return d, set, err
}

// engine returns one that has no store yet, and the problems of the data.
func (j Deploy) engine(ctx context.Context, w *workspace.Workspace) (*deploy.Engine, problem.List, error) {
	d, set, err := j.load(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	host, agent := w.Host, w.Host.UserAgent()
	return j.engineOn(host, d, set, source.NewClients(agent, host.Getenv), kube.NewPool(agent, host.Getenv)), d.Problems, nil
}

func (j Deploy) engineOn(host workspace.Host, d workspace.Data, set *saas.Set, clients *source.Clients, pool *kube.Pool) *deploy.Engine {
	from, agent := source.New(clients, set, d.Secrets), host.UserAgent()
	return &deploy.Engine{
		Tree: d.Tree, Set: set, Settings: d.Settings, Secrets: d.Secrets, Source: from, Kube: pool,
		Renderer: &render.Renderer{Source: from, Mask: &manifest.Mask{}, Helm: render.Helm{Program: j.Helm, Getenv: host.Getenv}},
		Timeout:  j.Timeout, Poll: deployPoll, LockWait: j.LockWait, Workers: j.Workers, Now: host.Now, Progress: host.Notef,
		Sinks: j.Sinks, Slack: notify.Slack{API: j.SlackAPI, UserAgent: agent}, Context: j.Context,
		AllowMassPrune: j.AllowMassPrune, Artifacts: j.Artifacts,
	}
}

// Render returns the objects, and touches no cluster.
func (j Deploy) Render(ctx context.Context, w *workspace.Workspace) ([]manifest.Object, problem.List, error) {
	engine, problems, err := j.engine(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	unit, missing := deploy.Find(engine.Set, j.SaasFile, j.Environment)
	if missing != nil || problems.Failed() {
		return nil, append(problems, missing...), nil
	}
	objects, problems := engine.Render(ctx, unit)
	return objects, problems, nil
}

// Pass deploys. Without apply, it only tells what would change; given the data
// as it was before, it does so for each file and environment that differs.
func (j Deploy) Pass(ctx context.Context, w *workspace.Workspace, apply bool, before *workspace.Workspace) (*deploy.Result, error) {
	engine, problems, err := j.engine(ctx, w)
	if err != nil {
		return nil, err
	}
	unit, missing := deploy.Find(engine.Set, j.SaasFile, j.Environment)
	if before == nil && missing != nil || problems.Failed() {
		return deploy.Gather(apply, append(problems, missing...)), nil
	}
	store, err := w.StoreFor(ctx, apply)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	engine.Records = promotionRecords(w.Host, store)
	switch {
	case apply:
		return deploy.Gather(true, problems, engine.Apply(ctx, unit)), nil
	case before == nil:
		return deploy.Gather(false, problems, engine.Plan(ctx, unit)), nil
	}
	_, old, err := LoadSaas(ctx, before)
	if err != nil {
		return nil, err
	}
	engine.Renderer.Unreviewed = true
	return engine.Changed(ctx, old), nil
}
