package cli

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"

	"drover/internal/app/web"
	promotionsjob "drover/internal/delivery/promotion/job"
	labelsjob "drover/internal/labels/job"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/state"
	"drover/internal/runtime/state/s3store"
	"drover/internal/upgrade"
	"drover/internal/upgrade/job"
)

// service wires the jobs to the daemon.
type service struct {
	// app sends its notes to the log.
	app     *app
	options *runOptions
	log     *slog.Logger
	metrics *daemon.Metrics
	daemon  *daemon.Daemon[data]
	// schemas are those that the jobs read.
	schemas []string
	// store is nil until the data, which may say where it is, has been read once.
	store state.Store
	// fatal is a mistake that no later pass can mend; stop ends the daemon for it.
	fatal error
	stop  context.CancelFunc
	house housekeeping
	// shown is what the dashboard reads. The jobs fill it in.
	shown web.Config
	// opened is the store, for other goroutines.
	opened atomic.Pointer[state.Store]
}

func (a *app) newService(o *runOptions, log *slog.Logger, metrics *daemon.Metrics, stop context.CancelFunc) *service {
	env := a.Env
	env.Stderr = slog.NewLogLogger(log.Handler(), slog.LevelInfo).Writer()
	s := &service{app: &app{Env: env}, options: o, log: log, stop: stop, metrics: metrics}
	s.house = housekeeping{began: a.Now(), due: make(chan struct{}, 1)}
	o.fleet.clients.onRequest = s.metrics.CountOCMRequest
	var jobs []daemon.Job[data]
	if len(o.jobs) == 0 || slices.Contains(o.jobs, job.Name) {
		jobs = append(jobs, s.upgradesJob())
	}
	if o.outside != nil {
		jobs = append(jobs, s.triggersJob())
	}
	if s.runsWhole(promotionsjob.Name) {
		jobs = append(jobs, s.promotionsJob())
	}
	if s.runsWhole(labelsjob.Name) {
		jobs = append(jobs, s.labelsJob())
	}
	s.daemon = daemon.New(daemon.Config[data]{Load: s.load, Jobs: jobs, Timeout: o.timeout, Now: a.Now, Log: log, Metrics: s.metrics})
	return s
}

// runsWhole reports whether this process runs a job whose edits span the shards, and so cannot be split.
func (s *service) runsWhole(name string) bool {
	asked, id := slices.Contains(s.options.jobs, name), s.options.shard.ID
	if asked && id != 0 {
		s.log.Info("the "+name+" job runs on shard 0 only", "shard_id", id)
	}
	return asked && id == 0
}

func (s *service) upgradesJob() daemon.Job[data] {
	o := s.options
	r, clients := s.app.reconciler(&o.fleet), s.app.clients(&o.fleet.clients)
	if o.maxAge > 0 && !o.once {
		r.Cache = upgrade.NewCache(o.maxAge)
	}
	cfg := job.Config{Reconciler: r, Shard: o.shard, DryRun: o.dryRun, Log: s.log, Passed: s.house.nudge}
	if o.once {
		r.LockWait = defaultLockWait
	} else {
		cfg.Interval, cfg.Shelf = o.interval, o.timeout+2*o.interval
	}
	upgrades := job.New(cfg)
	s.metrics.MustRegister(upgrades)
	s.shown.Upgrades = upgrades.Latest
	s.schemas = append(s.schemas, o.fleet.schemas()...)
	return daemon.Job[data]{
		Name: job.Name, Integrations: job.Integrations(o.fleet.scope.Kinds),
		Begin: func(ctx context.Context, d data) (daemon.Work, error) {
			// Set once only: the tasks of earlier passes are reading it.
			if r.Store == nil {
				r.Store = s.store
			}
			input, err := s.app.input(ctx, &o.fleet, d, clients)
			if err != nil {
				return daemon.Work{}, s.stopOnUsage(err)
			}
			return upgrades.Begin(ctx, input), nil
		},
	}
}

func (s *service) load(ctx context.Context) (data, error) {
	d, err := s.options.fleet.data.load(ctx, s.app.Env, s.schemas)
	if err != nil || s.store != nil {
		return d, s.stopOnUsage(err)
	}
	store, err := s.openStore(ctx)
	if err == nil {
		s.store = store
		s.opened.Store(&store)
	} else if errors.Is(err, s3store.ErrUnconditional) {
		s.fatal = err
		s.stop()
	}
	return d, s.stopOnUsage(err)
}

func (s *service) stopOnUsage(err error) error {
	if isUsage(err) {
		s.fatal = err
		s.stop()
	}
	return err
}

func (s *service) openStore(ctx context.Context) (state.Store, error) {
	fleet := &s.options.fleet
	where, err := s.app.findStore(ctx, &fleet.store, &fleet.data)
	switch {
	case err != nil:
		return nil, err
	case s.options.shard.Count > 1 && !where.shared():
		return nil, unsharedState(where)
	case !s.options.dryRun:
		return s.app.writeStore(ctx, &fleet.store, &fleet.data)
	}
	store, exists, err := s.app.readStore(ctx, &fleet.store, &fleet.data)
	if err == nil && !exists {
		s.log.Warn("there is no state, so nothing counts as soaked", "state", where.path)
	}
	return store, err
}

func (s *service) close() {
	if s.store == nil {
		return
	}
	if err := s.store.Close(); err != nil {
		s.log.Error("close the state", "error", err)
	}
}
