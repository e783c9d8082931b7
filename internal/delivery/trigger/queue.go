package trigger

import (
	"context"

	"drover/internal/delivery/queue"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/trigger/plan"
)

// queuer leaves each action in the state, for the deploys job.
type queuer struct{ *Engine }

func (queuer) Check(context.Context) (string, error) { return "", nil }

func (q queuer) Start(ctx context.Context, action plan.Action) (string, error) {
	if err := (queue.Queue{Store: q.Store}).Add(ctx, action, q.Now()); err != nil {
		return "", err
	}
	if q.Queued != nil {
		q.Queued(queue.Key{SaasFile: action.SaasFile, Environment: action.Environment})
	}
	return "", nil
}

func (e *Engine) launcherOf(in Input, file *saas.File) Launcher {
	if e.Queue {
		return queuer{e}
	}
	return in.Launcher(file)
}
