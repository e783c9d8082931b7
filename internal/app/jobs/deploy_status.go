package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"drover/internal/app/workspace"
	"drover/internal/data/datarepo"
	"drover/internal/delivery/promotion"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/status"
	"drover/internal/delivery/trigger"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

const statusFilesAtOnce = 64

// DeployStatus tells where targets stand. It writes nothing.
type DeployStatus struct {
	Filter   status.Filter
	Statuses []status.Status
	// Drift also compares with the clusters, as Deploy would render them.
	Drift  bool
	Deploy Deploy
}

// Pass asks the repositories, registries and builds, as a plan of the triggers and one of the promotions do.
func (j DeployStatus) Pass(ctx context.Context, w *workspace.Workspace) (*status.Result, error) {
	promotions := NewPromotions(w, PromotionsConfig{Environment: only(j.Filter.Environments), App: only(j.Filter.Apps)})
	d, err := w.Load(ctx, promotions.Schemas())
	if err != nil {
		return nil, err
	}
	if d.Tree == nil {
		return nil, errNoSaasFiles
	}
	store, err := w.ViewStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	open, err := promotions.Prepare(d, store, false)
	if err != nil {
		return nil, err
	}
	pass := open(ctx)
	survey := status.NewSurvey(pass.Set, j.Filter, pass.Now)
	survey.Resolve(ctx, pass.Source)
	if survey.Subscribes() {
		// Whether a ref is due does not depend on the data's repository.
		pass.Repo = func() (datarepo.Repo, error) { return nil, errors.ErrUnsupported }
		survey.TakePromotions(pass.Run(ctx, false))
	}
	triggers := NewTriggers(w, TriggersConfig{})
	input, err := triggers.Input(d)
	if err != nil {
		return nil, err
	}
	input.Source, triggers.Engine.Store = pass.Source, store
	planned := planTriggers(ctx, triggers.Engine, input, survey.Files())
	survey.TakeTriggers(planned)
	survey.ReadRecords(ctx, store)
	survey.AskGate(ctx, pass.Records, pass.Source)
	if j.Drift {
		engine, _, err := j.Deploy.engine(ctx, w)
		if err != nil {
			return nil, err
		}
		engine.Set, engine.Records = pass.Set, pass.Records
		survey.Compare(ctx, engine)
	}
	result := survey.Result(j.Statuses...)
	result.Problems = slices.Concat(result.Problems, pass.Problems, planned.AllProblems()).Sorted()
	return result, nil
}

func only(names []string) string {
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// planTriggers does not ask whatever starts the deploys, which a reader may have no access to.
func planTriggers(ctx context.Context, engine *trigger.Engine, input trigger.Input, files []*saas.File) *trigger.Result {
	input.Launcher = func(*saas.File) trigger.Launcher { return noLauncher{} }
	result := &trigger.Result{Files: make([]*trigger.FileResult, len(files))}
	err := trigger.CheckStore(ctx, engine.Store)
	// Where no trigger has ever run, every target looks changed, and none of that is due.
	engine.Init = errors.Is(err, trigger.ErrNoState)
	if !engine.Init {
		result.Problems = problem.Of(err)
	}
	parallel.Each(statusFilesAtOnce, files, func(i int, file *saas.File) {
		result.Files[i] = engine.File(ctx, input, file, false)
	})
	return result
}

type noLauncher struct{}

func (noLauncher) Check(context.Context) (string, error) { return "", nil }

func (noLauncher) Start(context.Context, plan.Action) (string, error) {
	return "", errors.ErrUnsupported
}

// LatestStatus tells where targets stand from the state and the latest passes, either of which may be nil.
// It contacts nothing else.
func LatestStatus(ctx context.Context, set *saas.Set, store state.Store, triggers *trigger.Result, promotions *promotion.Result, now time.Time) *status.Result {
	survey := status.NewSurvey(set, status.Filter{}, now)
	if promotions != nil {
		survey.TakePromotions(promotions)
	}
	if triggers != nil {
		survey.TakeTriggers(triggers)
	}
	survey.ReadRecords(ctx, store)
	return survey.Result()
}
