// Package service is drover run: the jobs in the daemon's loop, with the chores, the dashboard and the probes beside it.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"drover/internal/app/api"
	"drover/internal/app/compat"
	"drover/internal/app/identity"
	"drover/internal/app/jobs"
	"drover/internal/app/ordering"
	"drover/internal/app/web"
	"drover/internal/app/workspace"
	deployjob "drover/internal/delivery/deploy/job"
	"drover/internal/labels"
	"drover/internal/lib/problem"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/shard"
	"drover/internal/runtime/state"
	"drover/internal/runtime/state/s3store"
)

// ErrUnclean is returned by a single pass that had errors. They are in the log.
var ErrUnclean = errors.New("the pass had errors")

// Config describes the service.
type Config struct {
	Workspace workspace.Config
	// Jobs are among JobNames. None means upgrades.
	Jobs []string
	// The service sets the jobs' LockWait, and gives them its Shard. The scope of upgrades narrows labels too.
	Upgrades   jobs.UpgradesConfig
	Triggers   jobs.TriggersConfig
	Deploys    jobs.DeploysConfig
	Promotions jobs.PromotionsConfig
	Labels     labels.Options
	Dashboard  DashboardConfig
	Shard      shard.Shard
	// Interval is from the start of one pass to the next. Timeout bounds a task, and MaxAge how long a fact is remembered.
	Interval, Timeout, MaxAge time.Duration
	// Once makes one pass, and serves nothing.
	DryRun, Once bool

	Announcements jobs.AnnouncementsConfig
	WriteBack     jobs.WriteBackConfig

	Log *slog.Logger
	// NoteLevel is the level in the log of what a command would say on stderr.
	NoteLevel slog.Level
	// Metrics is nil for a registry of the service's own.
	Metrics *daemon.Metrics
}

// Service wires the jobs to the daemon.
type Service struct {
	config    Config
	log       *slog.Logger
	metrics   *daemon.Metrics
	workspace *workspace.Workspace
	upgrades  *jobs.Upgrades
	daemon    *daemon.Daemon[workspace.Data]
	// deploys is nil unless the service runs them itself.
	deploys *deployjob.Job
	// schemas are those that the jobs read.
	schemas []string
	// opened is nil until the data, which may say where the state is, has been read once.
	opened atomic.Pointer[state.Store]
	// fatal is a mistake that no later pass can mend; stop ends the daemon for it.
	fatal      error
	stop       context.CancelFunc
	chores     chores
	deadlines  deadlines
	deliveries deliveries
	// views are what the dashboard reads. The jobs fill them in.
	views web.Config
}

// New returns a service that has opened nothing yet. The caller must Close it.
func New(host workspace.Host, cfg Config) *Service {
	s := &Service{config: cfg, log: cfg.Log, metrics: cfg.Metrics, stop: func() {}}
	if s.metrics == nil {
		s.metrics = daemon.NewMetrics(daemon.Identity{Version: host.Version, Shards: cfg.Shard.Count, ShardID: strconv.Itoa(cfg.Shard.ID)})
	}
	host.Stderr = slog.NewLogLogger(s.log.Handler(), cfg.NoteLevel).Writer()
	host.OnOCMRequest = s.metrics.CountOCMRequest
	s.workspace = workspace.New(host, cfg.Workspace)
	cfg.Upgrades.LockWait = jobs.DefaultLockWait
	s.upgrades = jobs.NewUpgrades(s.workspace, cfg.Upgrades)
	s.chores = chores{began: host.Now(), due: make(chan struct{}, 1)}
	s.upgrades.ChoresDue = s.chores.nudge
	s.deadlines.due = make(chan struct{}, 1)
	s.daemon = daemon.New(daemon.Config[workspace.Data]{Load: s.load, Jobs: s.jobs(), Timeout: cfg.Timeout, Now: host.Now, Log: s.log, Metrics: s.metrics})
	return s
}

// Run makes passes and serves until ctx ends, or with Once makes one pass.
func (s *Service) Run(ctx context.Context) error {
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	if s.deploys != nil {
		context.AfterFunc(ctx, s.deploys.Stop)
	}
	if !s.config.Once {
		return s.serve(ctx)
	}
	clean := s.once(ctx)
	if !clean && s.fatal == nil {
		return ErrUnclean
	}
	return s.fatal
}

func (s *Service) once(ctx context.Context) (clean bool) {
	clean = s.daemon.Once(ctx)
	clean = s.awaitDeploys() && clean
	s.doChoresOnce(ctx)
	return clean
}

// Pass implements compat.Service, which makes single passes again and again in one process.
func (s *Service) Pass(ctx context.Context) (compat.Result, error) {
	clean := s.once(ctx)
	switch skipped, blind := s.daemon.Stalled(); {
	case skipped || ctx.Err() != nil:
		return compat.NotStarted, s.fatal
	case blind:
		return compat.Blind, s.fatal
	case !clean:
		return compat.Partial, s.fatal
	}
	return compat.Clean, s.fatal
}

func (s *Service) serve(ctx context.Context) error {
	cfg, host := s.config, s.workspace.Host
	listener, access, err := cfg.Dashboard.Listen(ctx, host, s.log)
	if err != nil {
		return err
	}
	if access.Closed() {
		s.log.Info("the dashboard is closed; " + identity.HowToOpen)
	}
	mux := s.daemon.Mux()
	counter := ordering.NewCounter(s.Desk, cfg.DryRun, s.daemon.Wake)
	defer counter.Close()
	dashboard := s.dashboard(ctx, counter, access)
	mux.Handle("/", access.Guard(api.Handler(counter, dashboard)))
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 128 << 10, IdleTimeout: 10 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() {
		failed <- server.Serve(listener)
		s.stop()
	}()

	s.log.Info("started", "version", host.Version, "listen", listener.Addr().String(),
		"interval", cfg.Interval.String(), "dry_run", cfg.DryRun, "shards", cfg.Shard.Count, "shard_id", cfg.Shard.ID)
	ticker := time.NewTicker(cfg.Interval)
	defer ticker.Stop()
	var beside sync.WaitGroup
	beside.Go(func() { s.loopChores(ctx) })
	beside.Go(func() { s.loopDeadlines(ctx, dashboard) })
	s.daemon.Run(ctx, ticker.C)
	s.awaitDeploys()
	beside.Wait()
	s.log.Info("stopped")
	select {
	case err := <-failed:
		return err
	default:
		return s.fatal
	}
}

// Desk gives and lifts orders with the service's own store, data and clients. There is none until the store is open.
func (s *Service) Desk() (_ ordering.Desk, open bool) {
	store := s.store()
	return ordering.Desk{Upgrades: s.upgrades, Store: store}, store != nil
}

// store is nil until it is open.
func (s *Service) store() state.Store {
	if store := s.opened.Load(); store != nil {
		return *store
	}
	return nil
}

func (s *Service) load(ctx context.Context) (workspace.Data, error) {
	d, err := s.workspace.Load(ctx, s.schemas)
	if err != nil || s.store() != nil {
		return d, s.stopIfFatal(err)
	}
	store, err := s.openStore(ctx)
	if err == nil {
		s.opened.Store(&store)
	}
	return d, s.stopIfFatal(err)
}

func (s *Service) stopIfFatal(err error) error {
	if problem.IsUsage(err) || errors.Is(err, s3store.ErrUnconditional) {
		s.fatal = err
		s.stop()
	}
	return err
}

func (s *Service) openStore(ctx context.Context) (state.Store, error) {
	if err := s.workspace.CheckShards(ctx, s.config.Shard.Count); err != nil {
		return nil, err
	}
	if !s.config.DryRun {
		return s.workspace.WriteStore(ctx)
	}
	if path, _ := s.workspace.MissingStateFile(ctx); path != "" {
		s.log.Warn("there is no state, so nothing counts as soaked", "state", path)
	}
	store, _, err := s.workspace.ReadStore(ctx)
	return store, err
}

// Close closes the state.
func (s *Service) Close() {
	if store := s.store(); store != nil {
		if err := store.Close(); err != nil {
			s.log.Error("close the state", "error", err)
		}
	}
}
