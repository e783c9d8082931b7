package trigger

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"drover/internal/client/kube"
	"drover/internal/client/webhook"
	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/data/settings"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/slo"
	"drover/internal/delivery/source"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/memo"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/policy/brake/orders"
	"drover/internal/policy/brake/rules"
	"drover/internal/runtime/state"
)

// Schemas returns the kinds of datafile that a pass reads.
func Schemas() []string { return append(saas.Schemas(), rules.Schema) }

// Outside is the clients that outlast a pass.
type Outside struct {
	Clients *source.Clients
	Kube    *kube.Pool
	// Webhook, if set, takes Tekton's place.
	Webhook *webhook.Config
	// Trace passes the trigger and its reason to the pipeline.
	Trace bool
	Now   func() time.Time
}

// Input reads the saas files of a tree for one pass.
func (o *Outside) Input(tree *appinterface.Tree, s settings.Settings, secrets secret.Reader) Input {
	set := saas.Load(tree, s)
	clusters := new(memo.Map[string, *kube.Client])
	found, _ := rules.Load(tree)
	var once sync.Once
	var book brake.Book
	var problems problem.List
	return Input{
		Book: func(ctx context.Context, store state.Store, keep bool) (brake.Book, problem.List) {
			once.Do(func() { book, problems = orders.Book(ctx, store, tree, keep) })
			return book, problems
		},
		Files: set.Files, Problems: append(set.Problems, brake.Book{Rules: found}.DeliveryProblems()...), DataURL: s.RepoURL + "/commit/" + tree.Commit(),
		Source: source.New(o.Clients, set, secrets), SLOs: slo.New(secrets, o.Clients.UserAgent),
		Launcher: func(file *saas.File) Launcher {
			if o.Webhook != nil {
				return hook{*o.Webhook}
			}
			return &tekton{Outside: o, file: file, secrets: secrets, clusters: clusters}
		},
	}
}

// hook posts each action. Only the receiver knows which ids it has seen, so it may see one again.
type hook struct{ webhook.Config }

func (hook) Check(context.Context) (string, error) { return "", nil }

func (h hook) Start(ctx context.Context, action plan.Action) (string, error) {
	body, err := json.Marshal(action)
	if err != nil {
		return "", err
	}
	return "", webhook.Send(ctx, h.Config, action.ID, body)
}
