package cli

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/web"
	promotionsjob "drover/internal/delivery/promotion/job"
	"drover/internal/delivery/trigger"
	triggerjob "drover/internal/delivery/trigger/job"
	"drover/internal/labels"
	labelsjob "drover/internal/labels/job"
	"drover/internal/lib/term"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/shard"
	"drover/internal/upgrade/job"
)

// runOptions are the flags of the service.
type runOptions struct {
	fleet                     fleetOptions
	triggers                  triggerOptions
	labels                    labels.Options
	repo                      repoOptions
	promotions                promotionOptions
	notify                    notifyOptions
	dashboard                 dashboardOptions
	jobs                      []string
	interval, timeout, maxAge time.Duration
	dryRun, once              bool
	listen                    nonEmpty
	shard                     shard.Shard
	logFormat, logLevel       string
	// outside is set where the triggers job runs.
	outside *trigger.Outside
}

func newRunOptions() *runOptions {
	return &runOptions{listen: "127.0.0.1:9090", logFormat: outputJSON, logLevel: "info"}
}

func (a *app) runCommand() *cobra.Command {
	o := newRunOptions()
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run as a service, with metrics and probes",
		Long: `Run as a service, with metrics and probes.

It reads the data and makes a pass at every interval, until SIGTERM. It serves
a dashboard, /metrics, /healthz and /readyz, and logs to stderr only what it
writes, how upgrades end, and the problems that appear or clear.`,
		Example: `  drover run --data app-interface --config config.toml --state state.db
  drover run --config config.toml --state s3://fleet --shards 3 --shard-id 0 --listen :9090`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.resolve(a); err != nil {
				return err
			}
			return a.run(cmd.Context(), o)
		},
	}
	o.declare(cmd)
	return cmd
}

func (o *runOptions) declare(cmd *cobra.Command) {
	o.fleet.declare(cmd)
	o.triggers.declare(cmd)
	o.notify.declare(cmd)
	o.dashboard.declare(cmd)
	declareLabels(cmd, &o.labels)
	o.promotions.declare(cmd)
	o.repo.register(cmd.Flags())
	wordsFlag(cmd, &o.jobs, "jobs", "run this `job` (default: "+job.Name+")", job.Name, triggerjob.Name, promotionsjob.Name, labelsjob.Name)
	flags := cmd.Flags()
	flags.DurationVar(&o.interval, "interval", 5*time.Minute, "time from the start of one pass to the next")
	flags.DurationVar(&o.timeout, "timeout", 15*time.Minute, "longest that reading the data, or a pass over one organization or saas file, may take")
	flags.DurationVar(&o.maxAge, "max-age", time.Hour, "longest that a fact from OCM is remembered; 0 reads everything in every pass")
	flags.BoolVar(&o.dryRun, "dry-run", false, "plan and export metrics, but write nothing")
	flags.BoolVar(&o.once, "once", false, "make one pass, serve nothing, and exit with the pass's code")
	flags.Var(&o.listen, "listen", "`address` for the dashboard, /metrics, /healthz and /readyz")
	declareShard(cmd, &o.shard, "organizations and saas files")
	for _, name := range []string{"interval", "timeout", "max-age", "listen"} {
		complete(cmd, name)
	}
	formats, levels := []string{outputJSON, outputText}, []string{"debug", "info", "warn", "error"}
	flags.Var(&choice{&o.logFormat, formats}, "log-format", "write logs as `json|text`")
	flags.Var(&choice{&o.logLevel, levels}, "log-level", "least `level` to log: debug, info, warn or error")
	complete(cmd, "log-format", formats...)
	complete(cmd, "log-level", levels...)
}

// resolve checks the flags, and completes them from the environment.
func (o *runOptions) resolve(a *app) error {
	if err := o.check(); err != nil {
		return err
	}
	if err := o.fleet.roles.resolve(a.Getenv, &o.fleet.scope); err != nil {
		return err
	}
	if err := o.notify.resolve(a.Getenv); err != nil {
		return err
	}
	if slices.Contains(o.jobs, triggerjob.Name) {
		var err error
		o.outside, err = a.triggerOutside(&o.triggers)
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *runOptions) check() error {
	switch {
	case o.interval <= 0:
		return usagef("--interval must be more than 0")
	case o.timeout <= 0:
		return usagef("--timeout must be more than 0")
	case o.maxAge < 0:
		return usagef("--max-age cannot be negative")
	}
	return checkShard(o.shard)
}

func (a *app) logger(o *runOptions) *slog.Logger {
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}
	options := &slog.HandlerOptions{Level: levels[o.logLevel]}
	if o.logFormat == outputText {
		return slog.New(slog.NewTextHandler(a.Stderr, options))
	}
	return slog.New(slog.NewJSONHandler(term.SafeJSON(a.Stderr), options))
}

func (a *app) run(ctx context.Context, o *runOptions) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := a.newService(o, a.logger(o), daemon.NewMetrics(daemon.Identity{
		Version: currentBuild().Version, Shards: o.shard.Count, ShardID: strconv.Itoa(o.shard.ID),
	}), cancel)
	defer s.close()
	if o.once {
		clean := s.daemon.Once(ctx)
		s.doChores(ctx)
		if !clean && s.fatal == nil {
			return exitFailed
		}
		return s.fatal
	}

	listener, access, err := a.listenForDashboard(ctx, o.listen, &o.dashboard)
	if err != nil {
		return err
	}
	if access.Closed() {
		s.log.Info("the dashboard is closed; " + web.HowToOpen)
	}
	mux := s.daemon.Mux()
	mux.Handle("/", access.Guard(s.dashboard(ctx)))
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: time.Minute, IdleTimeout: 10 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() {
		failed <- server.Serve(listener)
		cancel()
	}()

	s.log.Info("started", "version", currentBuild().Version, "listen", listener.Addr().String(),
		"interval", o.interval.String(), "dry_run", o.dryRun, "shards", o.shard.Count, "shard_id", o.shard.ID)
	ticker := time.NewTicker(o.interval)
	defer ticker.Stop()
	var beside sync.WaitGroup
	beside.Go(func() { s.keepHouse(ctx) })
	s.daemon.Run(ctx, ticker.C)
	beside.Wait()
	s.log.Info("stopped")
	select {
	case err := <-failed:
		return err
	default:
		return s.fatal
	}
}
