package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/ordering"
	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/runtime/order"
)

// orderOptions are the flags of the commands that give an order.
type orderOptions struct {
	apply  applyOptions
	order  brake.Order
	reason nonEmpty
	by     nonEmpty
	until  moment
	soak   time.Duration
}

// orderCommand completes a command that gives an order of one kind.
func (a *app) orderCommand(cmd *cobra.Command, kind brake.OrderKind, required ...string) (*cobra.Command, *orderOptions) {
	o := &orderOptions{order: brake.Order{Kind: kind}}
	o.apply.declare(cmd)
	match := &o.order.Match
	wordsFlag(cmd, &match.Orgs, "org", "only for the organization or fleet with this `name` or id")
	wordsFlag(cmd, &match.Sectors, "sector", "only for the sector of this `name`")
	wordsFlag(cmd, &match.Workloads, "workload", "only for clusters with the workload of this `name`")
	wordsFlag(cmd, &match.Clusters, "cluster", "only for the cluster with this `name` or id")
	onlyTyped(cmd, "org", "sector", "workload", "cluster")
	declareAuthor(cmd, &o.by, &o.reason)
	cmd.Args = arguments()
	if kind != brake.OrderFreeze && kind != brake.OrderAccept {
		cmd.Args = arguments("VERSION")
		cmd.Flags().Var((*nonEmpty)(&o.order.Addon), "addon", "VERSION is that of the add-on with this `id`")
		onlyTyped(cmd, "addon")
	}
	if kind == brake.OrderFreeze || kind == brake.OrderExpedite {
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

func (a *app) giveOrder(ctx context.Context, o *orderOptions, args []string) (err error) {
	order := o.order
	order.By, order.Reason = a.author(o.by), strings.TrimSpace(string(o.reason))
	order.Until, order.SoakSeconds = o.until.after(a.Now()), int64(o.soak/time.Second)
	if len(args) > 0 {
		order.Version, err = version.Parse(version.Plain(args[0]))
		if err != nil {
			return problem.Usagef("%w", err)
		}
	}
	if order.Reason == "" && o.reason != "" {
		return problem.Usagef("--reason is blank")
	}
	upgrades, err := a.writingUpgrades(&o.apply)
	if err != nil {
		return err
	}
	return a.showOutcome(ordering.Desk{Upgrades: upgrades}.Give(ctx, order))
}

func (a *app) freezeCommand() *cobra.Command {
	cmd, o := a.orderCommand(&cobra.Command{
		Use:   "freeze",
		Short: "Start no upgrade until a time, and withdraw the bookings before it",
		Long: `Start no upgrade until a time, and withdraw drover's bookings before it.
It covers clusters, node pools, add-ons and channel switches. With no --org,
--sector, --workload or --cluster, it is for the whole fleet.`,
		Example: `  drover upgrades freeze --until 12h --reason "Incident 4711"
  drover upgrades freeze --sector prod --minor-only --until 2027-01-04 --reason Holidays
  drover upgrades freeze --covers triggers,promotions --environment production --until 2d --reason Sale`,
	}, brake.OrderFreeze, "until", "reason")
	cmd.Flags().BoolVar(&o.order.MinorOnly, "minor-only", false, "let patch upgrades through")
	wordsFlag(cmd, (*[]brake.Job)(&o.order.Covers), "covers", "freeze this `job` (default: upgrades)", order.AllJobs()...)
	wordsFlag(cmd, &o.order.Match.Environments, "environment", "only triggers and promotions in the environment of this `name`")
	wordsFlag(cmd, &o.order.Match.SaasFiles, "saas-file", "only triggers and promotions of the saas file of this `name`")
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
	cmd, _ := a.orderCommand(&cobra.Command{
		Use:   "expedite VERSION",
		Short: "Shorten the soak of one version for a while",
		Long: `Shorten the soak of one version for a while.
It covers the slots before --until. Sector order, schedules, mutexes, blocks,
freezes and halts still hold.`,
		Example: `  drover upgrades expedite 4.17.10 --soak 12h --until 3d --reason CVE-2027-1234`,
	}, brake.OrderExpedite, "soak", "until", "reason")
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
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if m := o.order.Match; len(args) == 0 && len(m.Orgs)+len(m.Sectors)+len(m.Workloads)+len(m.Clusters) > 0 {
			return nil
		}
		return arguments("CLUSTER")(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.order.Match.Clusters = append(o.order.Match.Clusters, args...)
		return a.giveOrder(cmd.Context(), o, nil)
	}
	return cmd
}
