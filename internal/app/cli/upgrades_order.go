package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/api"
	"drover/internal/app/ordering"
	"drover/internal/policy/brake"
	"drover/internal/runtime/order"
)

// orderOptions are the flags of the commands that give an order.
type orderOptions struct {
	apply   applyOptions
	request ordering.Request
	reason  nonEmpty
	by      nonEmpty
	until   moment
	soak    time.Duration
}

// orderCommand completes a command that gives an order of one kind.
func (a *app) orderCommand(cmd *cobra.Command, kind brake.OrderKind, required ...string) (*cobra.Command, *orderOptions) {
	o := &orderOptions{request: ordering.Request{Kind: kind}}
	o.apply.declare(cmd)
	a.declareServer(cmd)
	cmd.Annotations = map[string]string{givesOrder: string(kind)}
	match := &o.request.Match
	wordsFlag(cmd, &match.Orgs, "org", "only for the organization or fleet with this `name` or id")
	wordsFlag(cmd, &match.Sectors, "sector", "only for the sector of this `name`")
	wordsFlag(cmd, &match.Workloads, "workload", "only for clusters with the workload of this `name`")
	wordsFlag(cmd, &match.Clusters, "cluster", "only for the cluster with this `name`, id or ORG/NAME")
	onlyTyped(cmd, "org", "sector", "workload", "cluster")
	declareAuthor(cmd, &o.by, &o.reason)
	declareDryRun(cmd, &o.request.DryRun)
	cmd.Args = arguments()
	if kind.HasVersion() {
		cmd.Args = arguments("VERSION")
		cmd.Flags().Var((*nonEmpty)(&o.request.Addon), "addon", "VERSION is that of the add-on with this `id`")
		onlyTyped(cmd, "addon")
	}
	if kind.Expires() {
		cmd.Flags().Var(&o.until, "until", "when the order ends: a time, or a duration from now such as 12h")
	}
	if kind == brake.OrderExpedite {
		cmd.Flags().Var((*span)(&o.soak), "soak", "the soak that VERSION still needs, such as 12h; 0 for none")
	}
	for _, name := range required {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.giveOrder(cmd.Context(), o, args) }
	return cmd, o
}

func declareAuthor(cmd *cobra.Command, by, reason *nonEmpty) {
	cmd.Flags().Var(reason, "reason", "why, as `text` for the journal and for whoever finds a cluster waiting")
	cmd.Flags().Var(by, "by", "`name` of who says so (default: your user name)")
}

// declareDryRun takes no variable: one that was set for a dry run of the service must not keep a brake from being set.
func declareDryRun(cmd *cobra.Command, dryRun *bool) {
	cmd.Flags().BoolVar(dryRun, "dry-run", false, "show which holds and bookings would change, and store nothing")
	onlyTyped(cmd, "dry-run")
}

func (a *app) giveOrder(ctx context.Context, o *orderOptions, args []string) error {
	request := o.request
	request.By, request.Reason = a.author(o.by), string(o.reason)
	request.Until, request.SoakSeconds = o.until.after(a.Now()), int64(o.soak/time.Second)
	if len(args) > 0 {
		request.Version = args[0]
	}
	if a.server != "" {
		return a.remotely(func(c *api.Client) (api.View, error) { return c.Give(ctx, request) })
	}
	upgrades, err := a.writingUpgrades(&o.apply)
	if err != nil {
		return err
	}
	return a.showOutcome(ordering.Desk{Upgrades: upgrades}.Give(ctx, request))
}

func (a *app) freezeCommand() *cobra.Command {
	cmd, o := a.orderCommand(&cobra.Command{
		Use:   "freeze",
		Short: "Start no upgrade for a while, and withdraw the bookings that fall in that time",
		Long: `Start no upgrade for a while, and withdraw drover's bookings that fall in that time.
Without --until, the freeze lasts until it is lifted.
It covers clusters, node pools, add-ons and channel switches. With no --org,
--sector, --workload or --cluster, it is for the whole fleet.`,
		Example: `  drover upgrades freeze --until 12h --reason "Incident 4711"
  drover upgrades freeze --sector prod --minor-only --until 2027-01-04 --reason Holidays
  drover upgrades freeze --covers triggers,promotions --environment production --until 2d --reason Sale`,
	}, brake.OrderFreeze, "reason")
	cmd.Flags().BoolVar(&o.request.MinorOnly, "minor-only", false, "let patch upgrades through")
	wordsFlag(cmd, (*[]brake.Job)(&o.request.Covers), "covers", "freeze this `job` (default: upgrades)", order.AllJobs()...)
	wordsFlag(cmd, &o.request.Match.Environments, "environment", "only triggers and promotions in the environment of this `name`")
	wordsFlag(cmd, &o.request.Match.SaasFiles, "saas-file", "only triggers and promotions of the saas file of this `name`")
	onlyTyped(cmd, "minor-only", "covers", "environment", "saas-file")
	return cmd
}

func (a *app) haltCommand() *cobra.Command {
	cmd, _ := a.orderCommand(&cobra.Command{
		Use:     "halt VERSION",
		Short:   "Stop one version until it is resumed, and withdraw its bookings",
		Example: `  drover upgrades halt 4.17.9 --reason "Ingress drops connections"`,
	}, brake.OrderHalt, "reason")
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	cmd, _ := a.orderCommand(&cobra.Command{
		Use:   "resume VERSION",
		Short: "End the halt of a version",
		Long: `End the halt of a version.
The failures so far can never halt it again; a new one can. With selectors, the
rest of the fleet stays halted.`,
		Example: `  drover upgrades resume 4.17.9 --reason "The disk was full; not the release"
  drover upgrades resume 4.17.9 --sector stage`,
	}, brake.OrderResume)
	return cmd
}

func (a *app) expediteCommand() *cobra.Command {
	cmd, o := a.orderCommand(&cobra.Command{
		Use:   "expedite VERSION",
		Short: "Shorten the soak of one version for a while, or put it in the fast lane",
		Long: `Shorten the soak of one version for a while, or put it in the fast lane.
It covers the upgrades that start before --until. With --now or --through-freezes,
it prints when the fleet will be done, and who is left out. Sector order, mutexes,
halts, blocks, checks and approvals always hold.`,
		Example: `  drover upgrades expedite 4.17.10 --soak 12h --until 3d --reason CVE-2027-1234
  drover upgrades expedite 4.17.10 --soak 0 --now --through-freezes --until 1d --reason CVE-2027-1234`,
	}, brake.OrderExpedite, "soak", "until", "reason")
	cmd.Flags().BoolVar(&o.request.Now, "now", false, "also set schedules and windows aside")
	cmd.Flags().BoolVar(&o.request.ThroughFreezes, "through-freezes", false, "also set freezes aside")
	onlyTyped(cmd, "now", "through-freezes")
	return cmd
}

func (a *app) approveCommand() *cobra.Command {
	cmd, _ := a.orderCommand(&cobra.Command{
		Use:   "approve VERSION",
		Short: "Approve a version, or all releases of a minor, where a rule asks for that",
		Long: `Approve a version, or all releases of a minor, where a rule asks for that.
It lifts no other hold. Each person, by the name in --by, counts once.`,
		Example: `  drover upgrades approve 4.17.2 --sector prod --reason CHG-1042
  drover upgrades approve 4.17 --sector prod --reason CHG-1042`,
	}, brake.OrderApprove, "reason")
	return cmd
}

func (a *app) skipCommand() *cobra.Command {
	cmd, o := a.orderCommand(&cobra.Command{
		Use:   "skip CLUSTER",
		Short: "Leave a cluster alone for a while, and let later sectors go on without it",
		Long: `Leave a cluster alone for a while, and let later sectors go on without it.
It gets no upgrade, and drover withdraws its bookings. --cluster names further ones.`,
		Example: `  drover upgrades skip stage-2 --until 3d --reason "etcd is being restored"`,
	}, brake.OrderSkip, "until", "reason")
	a.takeCluster(cmd, o, func(m brake.Selector) bool { return len(m.Clusters) > 0 })
	return cmd
}

func (a *app) acceptCommand() *cobra.Command {
	cmd, o := a.orderCommand(&cobra.Command{
		Use:   "accept [CLUSTER]",
		Short: "Accept that a fleet's entry now leads to another cluster",
		Long: `Accept that a fleet's entry now leads to another cluster.
A cluster is held when its id changes, as after a rebuild or a switched context,
and when its fleet is renamed. Without CLUSTER, the selectors say which to accept.`,
		Example: `  drover upgrades accept store-17 --reason "Rebuilt after the flood"
  drover upgrades accept --org edge --reason "The fleet was renamed"`,
	}, brake.OrderAccept, "reason")
	a.takeCluster(cmd, o, func(m brake.Selector) bool { return len(m.Orgs)+len(m.Sectors)+len(m.Workloads)+len(m.Clusters) > 0 })
	return cmd
}

// takeCluster gives an order the argument CLUSTER, which may be left out where the selectors are enough.
func (a *app) takeCluster(cmd *cobra.Command, o *orderOptions, enough func(brake.Selector) bool) {
	match := &o.request.Match
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && enough(*match) {
			return nil
		}
		return arguments("CLUSTER")(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		match.Clusters = append(match.Clusters, args...)
		return a.giveOrder(cmd.Context(), o, nil)
	}
}
