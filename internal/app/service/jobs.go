package service

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/announce"
	"drover/internal/announce/writeback"
	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	deployjob "drover/internal/delivery/deploy/job"
	"drover/internal/delivery/promotion"
	promotionjob "drover/internal/delivery/promotion/job"
	"drover/internal/delivery/trigger"
	triggerjob "drover/internal/delivery/trigger/job"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/labels"
	labelsjob "drover/internal/labels/job"
	"drover/internal/runtime/daemon"
	"drover/internal/upgrade"
	upgradejob "drover/internal/upgrade/job"
)

type job = daemon.Job[workspace.Data]

// JobNames returns the jobs that the service can run. The first is the default.
func JobNames() []string {
	return []string{upgradejob.Name, triggerjob.Name, deployjob.Name, promotionjob.Name, labelsjob.Name, announce.Name, writeback.Name}
}

func (s *Service) jobs() []job {
	var all []job
	asked := s.config.Jobs
	if len(asked) == 0 || slices.Contains(asked, upgradejob.Name) {
		all = append(all, s.upgradesJob())
	}
	if slices.Contains(asked, deployjob.Name) {
		all = append(all, s.deploysJob())
	}
	if slices.Contains(asked, triggerjob.Name) {
		all = append(all, s.triggersJob())
	}
	if s.runsWhole(promotionjob.Name) {
		all = append(all, s.promotionsJob())
	}
	if s.runsWhole(labelsjob.Name) {
		all = append(all, s.labelsJob())
	}
	if s.runsWhole(announce.Name) {
		all = append(all, s.announcementsJob())
	}
	if s.runsWhole(writeback.Name) {
		all = append(all, s.writeBackJob())
	}
	return all
}

// runsWhole reports whether this process runs a job whose edits span the shards, and so cannot be split.
func (s *Service) runsWhole(name string) bool {
	asked, id := slices.Contains(s.config.Jobs, name), s.config.Shard.ID
	if asked && id != 0 {
		s.log.Info("the "+name+" job runs on shard 0 only", "shard_id", id)
	}
	return asked && id == 0
}

// lockWait is none in a loop, where the next pass makes up for a task that is skipped.
func (s *Service) lockWait() time.Duration {
	if s.config.Once {
		return jobs.DefaultLockWait
	}
	return 0
}

func (s *Service) upgradesJob() job {
	cfg := s.config
	r := s.upgrades.Reconciler(nil)
	r.LockWait = s.lockWait()
	jobConfig := upgradejob.Config{Reconciler: r, Shard: cfg.Shard, DryRun: cfg.DryRun, Log: s.log, Passed: s.passed, Judged: s.Deadlines}
	if !cfg.Once {
		r.Cache = upgrade.NewCache(cfg.MaxAge)
		jobConfig.Interval, jobConfig.StaleAfter = cfg.Interval, cfg.Timeout+2*cfg.Interval
		jobConfig.Skipping = func() bool { return s.daemon.Skips(upgradejob.Name) }
	}
	passes := upgradejob.New(jobConfig)
	s.metrics.AddSource(passes.Collect)
	s.views.Upgrades, s.views.LastKnown = passes.Latest, passes.LastKnown
	s.schemas = append(s.schemas, s.upgrades.Schemas()...)
	return job{
		Name: upgradejob.Name, Integrations: upgradejob.Integrations(cfg.Upgrades.Scope.Kinds),
		Begin: func(ctx context.Context, d workspace.Data) (daemon.Work, error) {
			// Set once only: the tasks of earlier passes are reading it.
			if r.Store == nil {
				r.Store = s.store()
			}
			input, err := s.upgrades.Input(ctx, d)
			if err != nil {
				return daemon.Work{}, s.stopIfFatal(err)
			}
			input.Deadlines = !cfg.Once
			return passes.Begin(ctx, input), nil
		},
	}
}

// passed wakes the work that follows a pass over an organization.
func (s *Service) passed() {
	s.chores.nudge()
	s.deadlines.nudge()
	s.spareMemory()
}

func (s *Service) triggersJob() job {
	cfg := s.config
	cfg.Triggers.Scope.Shard, cfg.Triggers.LockWait = cfg.Shard, s.lockWait()
	triggers := jobs.NewTriggers(s.workspace, cfg.Triggers)
	if s.deploys != nil {
		triggers.Engine.Queue, triggers.Engine.Queued = true, s.deploys.Wake
	}
	manifests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "qontract_reconcile_registry_get_manifest_total", Help: "Image manifests asked of a registry.",
		ConstLabels: prometheus.Labels{
			"integration": plan.Images.Integration(), "shard": strconv.Itoa(cfg.Shard.Count), "shard_id": strconv.Itoa(cfg.Shard.ID),
		},
	}, []string{"registry"})
	s.metrics.MustRegister(manifests)
	triggers.Outside.Clients.OnManifest = func(host string) { manifests.WithLabelValues(daemon.LabelValue(host)).Inc() }

	passes := triggerjob.New(triggerjob.Config{Engine: triggers.Engine, DryRun: cfg.DryRun, Log: s.log})
	s.views.Triggers = passes.Latest
	s.schemas = append(s.schemas, trigger.Schemas()...)
	return job{
		Name: triggerjob.Name, Integrations: passes.Integrations(),
		Begin: func(ctx context.Context, d workspace.Data) (daemon.Work, error) {
			// Set once only: the tasks of earlier passes are reading it.
			if triggers.Engine.Store == nil {
				triggers.Engine.Store = s.store()
			}
			input, err := triggers.Input(d)
			if err != nil {
				return daemon.Work{}, s.stopIfFatal(err)
			}
			return passes.Begin(ctx, input)
		},
	}
}

func (s *Service) promotionsJob() job {
	promotions := jobs.NewPromotions(s.workspace, s.config.Promotions)
	passes := &promotionjob.Job{DryRun: s.config.DryRun, Log: s.log}
	s.deliveries.promotions = passes.Latest
	s.schemas = append(s.schemas, promotions.Schemas()...)
	return job{
		Name: promotionjob.Name, Integrations: []string{promotion.Integration},
		Begin: func(_ context.Context, d workspace.Data) (daemon.Work, error) {
			open, err := promotions.Prepare(d, s.store(), !s.config.DryRun)
			if err != nil {
				return daemon.Work{}, s.stopIfFatal(err)
			}
			return passes.Begin(open), nil
		},
	}
}

func (s *Service) labelsJob() job {
	options, scope := s.config.Labels, s.config.Upgrades.Scope
	options.Env, options.OrgIDs, options.ExcludeOrgIDs = scope.Env, scope.OrgIDs, scope.ExcludeOrgIDs
	wired := jobs.NewLabels(s.workspace, options)
	passes := labelsjob.New(labelsjob.Config{Engine: wired.Engine, DryRun: s.config.DryRun, Log: s.log})
	s.metrics.MustRegister(passes)
	s.schemas = append(s.schemas, labels.Schemas()...)
	return job{
		Name: labelsjob.Name, Integrations: passes.Integrations(),
		Begin: func(_ context.Context, d workspace.Data) (daemon.Work, error) {
			input, err := wired.Input(d, s.store())
			if err != nil {
				return daemon.Work{}, s.stopIfFatal(err)
			}
			return passes.Begin(input), nil
		},
	}
}
