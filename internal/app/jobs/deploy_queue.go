package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"drover/internal/app/workspace"
	"drover/internal/client/kube"
	"drover/internal/delivery/deploy"
	deployjob "drover/internal/delivery/deploy/job"
	"drover/internal/delivery/queue"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/state"
)

// These bound the memory of many deploys.
const (
	preparingAtOnce = 6
	// requestsAtOnce are shared out among the deploys. Each request in flight has a connection of its own.
	requestsAtOnce = 100
)

// DeploysConfig describes the deploys that the service runs itself.
type DeploysConfig struct {
	// Each is the model of a deploy. The queue gives its file, environment and context.
	Each   Deploy
	AtOnce int
}

// Deploys makes the deploys of the queue. Its clients outlast them.
type Deploys struct {
	each      Deploy
	host      workspace.Host
	log       *slog.Logger
	clients   *source.Clients
	kube      *kube.Pool
	preparing chan struct{}
}

// NewDeploys contacts nothing yet.
func NewDeploys(host workspace.Host, cfg DeploysConfig, log *slog.Logger) *Deploys {
	each, agent := cfg.Each, host.UserAgent()
	each.Workers = min(each.Workers, max(requestsAtOnce/cfg.AtOnce, 2))
	return &Deploys{
		each: each, host: host, log: log, clients: source.NewClients(agent, host.Getenv), kube: kube.NewPool(agent, host.Getenv),
		preparing: make(chan struct{}, preparingAtOnce),
	}
}

// Check returns an error for data that no deploy could use.
func (*Deploys) Check(d workspace.Data) error {
	if d.Tree == nil {
		return errNoSaasFiles
	}
	return nil
}

// Data turns loaded data into what the deploys job works on.
func (j *Deploys) Data(d workspace.Data, store state.Store) (*deployjob.Data, error) {
	if err := j.Check(d); err != nil {
		return nil, err
	}
	set := saas.Load(d.Tree, d.Settings)
	return &deployjob.Data{
		Set: set, Problems: d.Problems,
		Book: func(ctx context.Context) brake.Book {
			// What cannot be read stays on in the book, and is the reason of the hold.
			book, _ := orders.Book(ctx, store, d.Tree, false)
			return book
		},
		Deploy: func(ctx context.Context, unit deploy.Unit, request queue.Request) *deploy.Outcome {
			return j.engine(d, set, store, unit, request).Apply(ctx, unit)
		},
	}, nil
}

// engine returns one for a single deploy, which resolves its refs anew.
func (j *Deploys) engine(d workspace.Data, set *saas.Set, store state.Store, unit deploy.Unit, request queue.Request) *deploy.Engine {
	each := j.each
	each.Context = fmt.Sprintf("Trigger: %s | Reason: %s", request.Trigger.Integration(), request.Reason)
	if own, err := time.ParseDuration(unit.File.Timeout); err == nil {
		each.Timeout = own
	}
	engine := each.engineOn(j.host, d, set, j.clients, j.kube)
	engine.Records, engine.Resumes, engine.Preparing = promotionRecords(j.host, store), true, j.preparing
	engine.Progress = func(format string, args ...any) {
		j.log.Info(fmt.Sprintf(format, args...), "job", deployjob.Name, "saas_file", request.SaasFile, "environment", request.Environment, "id", request.ID)
	}
	return engine
}
