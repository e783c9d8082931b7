package jobs

import (
	"context"
	"time"

	"drover/internal/app/workspace"
	"drover/internal/client/kube"
	"drover/internal/client/webhook"
	"drover/internal/delivery/source"
	"drover/internal/delivery/trigger"
	"drover/internal/lib/problem"
)

// TriggersConfig describes the passes over the saas files.
type TriggersConfig struct {
	Scope trigger.Scope
	// Trace passes the trigger and its reason to the pipeline.
	Trace bool
	// Webhook, if set, is called in place of creating a PipelineRun.
	Webhook *webhook.Config
	// Queue leaves the deploys in the state, for the deploys job.
	Queue bool
	// Init records everything as it is, and deploys nothing.
	Init     bool
	LockWait time.Duration
}

// Triggers is the job that starts deploys. Its clients outlast a pass.
type Triggers struct {
	// Engine has no store yet.
	Engine  *trigger.Engine
	Outside *trigger.Outside

	workspace *workspace.Workspace
}

// NewTriggers contacts nothing yet.
func NewTriggers(w *workspace.Workspace, cfg TriggersConfig) *Triggers {
	host := w.Host
	return &Triggers{
		Engine: &trigger.Engine{Scope: cfg.Scope, Init: cfg.Init, Queue: cfg.Queue, LockWait: cfg.LockWait, Now: host.Now},
		Outside: &trigger.Outside{
			Clients: source.NewClients(host.UserAgent(), host.Getenv), Kube: kube.NewPool(host.UserAgent(), host.Getenv),
			Webhook: cfg.Webhook, Trace: cfg.Trace, Now: host.Now,
		},
		workspace: w,
	}
}

// Input turns loaded data into the input of one pass.
func (t *Triggers) Input(d workspace.Data) (trigger.Input, error) {
	if d.Tree == nil {
		return trigger.Input{}, problem.Usagef("triggers need saas files: give --data")
	}
	input := t.Outside.Input(d.Tree, d.Settings, d.Secrets)
	input.Problems = append(input.Problems, d.Problems...)
	return input, nil
}

// Pass makes one pass. Without apply, it writes nothing.
func (t *Triggers) Pass(ctx context.Context, apply bool) (*trigger.Result, error) {
	d, err := t.workspace.Load(ctx, trigger.Schemas())
	if err != nil {
		return nil, err
	}
	input, err := t.Input(d)
	if err != nil {
		return nil, err
	}
	engine := *t.Engine
	if apply {
		if err := t.workspace.CheckShards(ctx, engine.Scope.Shard.Count); err != nil {
			return nil, err
		}
	}
	engine.Store, err = t.workspace.StoreFor(ctx, apply)
	if err != nil {
		return nil, err
	}
	defer engine.Store.Close()
	if apply {
		return engine.Apply(ctx, input), nil
	}
	return engine.Plan(ctx, input), nil
}
