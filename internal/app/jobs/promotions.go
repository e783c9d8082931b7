package jobs

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"drover/internal/app/workspace"
	"drover/internal/data/datarepo"
	"drover/internal/delivery/promotion"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/slo"
	"drover/internal/delivery/source"
	"drover/internal/policy/brake/orders"
	"drover/internal/policy/brake/rules"
	"drover/internal/runtime/state"
)

// PromotionsConfig narrows the subscribers.
type PromotionsConfig struct {
	Environment, App string
	// At, if set, is the time of decisions. Only a pass that writes nothing may have it.
	At time.Time
}

// Promotions is the job that moves subscribers to what their publishers have deployed. Its clients outlast a pass.
type Promotions struct {
	workspace *workspace.Workspace
	config    PromotionsConfig
	clients   *source.Clients
}

// NewPromotions contacts nothing yet.
func NewPromotions(w *workspace.Workspace, cfg PromotionsConfig) *Promotions {
	return &Promotions{workspace: w, config: cfg, clients: source.NewClients(w.Host.UserAgent(), w.Host.Getenv)}
}

// Schemas returns the kinds of datafile that a pass reads.
func (*Promotions) Schemas() []string {
	return slices.Concat(saas.Schemas(), datarepo.Schemas, []string{rules.Schema})
}

// Prepare returns what opens a pass over loaded data. It fails only for bad usage.
func (p *Promotions) Prepare(d workspace.Data, store state.Store, apply bool) (func(context.Context) *promotion.Pass, error) {
	if d.Tree == nil {
		return nil, errNoSaasFiles
	}
	repo, err := p.workspace.Repo(d, store)
	if err != nil {
		return nil, err
	}
	host := p.workspace.Host
	return func(ctx context.Context) *promotion.Pass {
		set := saas.Load(d.Tree, d.Settings)
		book, problems := orders.Book(ctx, store, d.Tree, apply)
		return &promotion.Pass{
			Set: set, Source: source.New(p.clients, set, d.Secrets), Records: promotionRecords(host, store), Book: book, Repo: repo,
			SLOs:        slo.New(d.Secrets, host.UserAgent()),
			Environment: p.config.Environment, App: p.config.App, Now: cmp.Or(p.config.At, host.Now()), Problems: slices.Concat(d.Problems, problems),
		}
	}, nil
}

// Pass makes one pass. Without apply, it writes nothing.
func (p *Promotions) Pass(ctx context.Context, apply bool) (*promotion.Result, error) {
	d, err := p.workspace.Load(ctx, p.Schemas())
	if err != nil {
		return nil, err
	}
	store, err := p.workspace.StoreFor(ctx, apply)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	open, err := p.Prepare(d, store, apply)
	if err != nil {
		return nil, err
	}
	return open(ctx).Run(ctx, apply), nil
}

func promotionRecords(host workspace.Host, store state.Store) promotion.Records {
	return promotion.Records{Store: store, ForSecurity: strings.EqualFold(host.Getenv("USED_FOR_SECURITY"), "true")}
}
