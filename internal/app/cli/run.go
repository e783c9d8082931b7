package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/app/service"
	"drover/internal/app/workspace"
	"drover/internal/delivery/deploy"
	deployjob "drover/internal/delivery/deploy/job"
	triggerjob "drover/internal/delivery/trigger/job"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

const deploysAtOnce = 10

// runOptions are the flags of the service.
type runOptions struct {
	service             service.Config
	fleet               fleetOptions
	triggers            triggerOptions
	notify              notifyOptions
	logFormat, logLevel string
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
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
			cfg, err := o.resolve(a.host)
			if err != nil {
				return err
			}
			cfg.Log = a.logger(&o)
			s := service.New(a.host, cfg)
			defer s.Close()
			err = s.Run(cmd.Context())
			if errors.Is(err, service.ErrUnclean) {
				return exitFailed
			}
			return err
		},
	}
	o.declare(cmd)
	return cmd
}

func (o *runOptions) declare(cmd *cobra.Command) {
	cfg := &o.service
	cfg.Dashboard.Address, o.logFormat, o.logLevel = "127.0.0.1:9090", outputJSON, "info"
	o.fleet.declare(cmd)
	o.triggers.declare(cmd)
	for _, side := range []string{"internal", "external"} {
		cmd.Flags().Lookup(side).Usage += ", and only announcements of such clusters"
	}
	o.notify.declare(cmd)
	o.notify.declareKinds(cmd)
	declareDashboard(cmd, &cfg.Dashboard)
	declareUsers(cmd, &cfg.Dashboard)
	declareLabels(cmd, &cfg.Labels)
	declarePromotions(cmd, &cfg.Promotions)
	declareDeploys(cmd, &cfg.Deploys)
	declareWriteBack(cmd, &cfg.WriteBack)
	wordsFlag(cmd, &cfg.Jobs, "jobs", "run this `job` (default: "+service.JobNames()[0]+")", service.JobNames()...)
	flags := cmd.Flags()
	flags.DurationVar(&cfg.Interval, "interval", 5*time.Minute, "time from the start of one pass to the next")
	flags.DurationVar(&cfg.Timeout, "timeout", 15*time.Minute, "longest that reading the data, or a pass over one organization, fleet or saas file, may take")
	flags.DurationVar(&cfg.MaxAge, "max-age", time.Hour, "longest that a fact about a cluster is remembered; 0 reads everything in every pass")
	flags.BoolVar(&cfg.DryRun, "dry-run", false, "plan and export metrics, but write nothing")
	flags.BoolVar(&cfg.Once, "once", false, "make one pass, serve nothing, and exit with the pass's code")
	flags.Var((*nonEmpty)(&cfg.Dashboard.Address), "listen", "`address` for the dashboard, /metrics, /healthz and /readyz")
	declareShard(cmd, &cfg.Shard, "organizations, fleets and saas files")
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
func (o *runOptions) resolve(host workspace.Host) (cfg service.Config, err error) {
	cfg = o.service
	cfg.Workspace, cfg.Upgrades = o.fleet.workspace, o.fleet.config(host.Getenv)
	switch {
	case cfg.Interval <= 0:
		return cfg, problem.Usagef("--interval must be more than 0")
	case cfg.Timeout <= 0:
		return cfg, problem.Usagef("--timeout must be more than 0")
	case cfg.MaxAge < 0:
		return cfg, problem.Usagef("--max-age cannot be negative")
	}
	if err := cmp.Or(checkShard(cfg.Shard), cfg.Dashboard.Check(), cfg.Upgrades.RoleJobs.Check()); err != nil {
		return cfg, err
	}
	cfg.Upgrades.Tell, err = o.notify.config(host)
	cfg.Deploys.Each.Sinks, cfg.Deploys.Each.SlackAPI = cfg.Upgrades.Tell.Sinks, string(o.notify.slackAPI)
	scope := o.triggers.config.Scope
	cfg.Announcements.Internal, cfg.Announcements.External, cfg.Announcements.SlackAPI = scope.Internal, scope.External, string(o.notify.slackAPI)
	deploys := slices.Contains(cfg.Jobs, deployjob.Name)
	o.triggers.config.Queue = o.triggers.config.Queue || deploys
	if err == nil && (deploys || slices.Contains(cfg.Jobs, triggerjob.Name)) {
		cfg.Triggers, err = o.triggers.resolve(host)
	}
	return cfg, err
}

func (a *app) logger(o *runOptions) *slog.Logger {
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}
	options := &slog.HandlerOptions{Level: levels[o.logLevel]}
	if o.logFormat == outputText {
		return slog.New(slog.NewTextHandler(a.Stderr, options))
	}
	return slog.New(slog.NewJSONHandler(term.SafeJSON(a.Stderr), options))
}

func declareDeploys(cmd *cobra.Command, cfg *jobs.DeploysConfig) {
	cfg.AtOnce = deploysAtOnce
	cfg.Each = jobs.Deploy{Helm: "helm", Workers: deployWorkers, Timeout: deploy.DefaultTimeout, LockWait: deployLockWait}
	flags := cmd.Flags()
	flags.Var((*positive)(&cfg.AtOnce), "deploys-at-once", "most deploys that the deploys job runs side by side")
	flags.Var((*span)(&cfg.Each.Timeout), "rollout-timeout", "how long a deploy waits for its rollout, unless its saas file has a timeout")
	flags.Var((*nonEmpty)(&cfg.Each.Helm), "helm", "`program` for the helm provider")
}

func declareDashboard(cmd *cobra.Command, cfg *service.DashboardConfig) {
	cmd.Flags().Var((*nonEmpty)(&cfg.TokenFile), "dashboard-token-file", "`file` with the token that the dashboard asks for (default: the value of DROVER_DASHBOARD_TOKEN)")
	cmd.Flags().BoolVar(&cfg.Open, "dashboard-open", false, "serve the dashboard to other machines without a token")
}

func declareUsers(cmd *cobra.Command, cfg *service.DashboardConfig) {
	for _, f := range []struct {
		value       *string
		name, usage string
	}{
		{&cfg.UsersFile, "users", "`file` that says who may read, and who may give which orders; it is read again when it changes"},
		{&cfg.OIDC.Issuer, "oidc-issuer", "`URL` of the OpenID Connect issuer that signs people in"},
		{&cfg.OIDC.ClientID, "oidc-client-id", "drover's client `id` at that issuer"},
		{&cfg.OIDCSecretFile, "oidc-client-secret-file", "`file` with that client's secret (default: the value of DROVER_OIDC_CLIENT_SECRET)"},
		{&cfg.OIDC.NameClaim, "oidc-name-claim", "`claim` with a person's name (default: email)"},
		{&cfg.OIDC.GroupsClaim, "oidc-groups-claim", "`claim` with a person's groups (default: groups)"},
		{&cfg.PublicURL, "public-url", "`URL` at which browsers reach the service, where a proxy hides it"},
		{&cfg.TLSCert, "tls-cert", "serve HTTPS with the certificate in this `file`"},
		{&cfg.TLSKey, "tls-key", "`file` with that certificate's key"},
	} {
		cmd.Flags().Var((*nonEmpty)(f.value), f.name, f.usage)
	}
}
