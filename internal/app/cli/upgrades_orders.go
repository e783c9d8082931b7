package cli

import (
	"cmp"
	"os/user"

	"github.com/spf13/cobra"

	"drover/internal/app/api"
	"drover/internal/app/jobs"
	"drover/internal/app/ordering"
	"drover/internal/app/workspace"
)

func (a *app) ordersCommand() *cobra.Command {
	var where workspace.Config
	var all bool
	cmd := &cobra.Command{
		Use:   "orders",
		Short: "List the orders that people have given, such as freezes and halts",
		Long: `List the orders that people have given, such as freezes and halts.
Halts that failures have set, and the freezes of rules, are in 'upgrades status'.`,
		Example: "  drover upgrades orders --state s3://fleet",
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.ask(cmd.Context(), &api.Orders{All: all}, jobs.NewUpgrades(a.open(where), jobs.UpgradesConfig{}))
		},
	}
	declareDataAndState(cmd, &where)
	a.declareServer(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "also list orders that have expired")
	return cmd
}

func (a *app) liftCommand() *cobra.Command {
	var o applyOptions
	var by, reason nonEmpty
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "lift ID",
		Short: "Take an order back",
		Long: `Take an order back. 'upgrades orders' lists the ids.
Lifting an approval, an expedite or a resume withdraws the bookings that needed it.`,
		Example: `  drover upgrades lift 3 --reason "The incident is over"`,
		Args:    arguments("ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := ordering.LiftRequest{ID: args[0], By: a.author(by), Reason: string(reason), DryRun: dryRun}
			if a.server != "" {
				return a.remotely(func(c *api.Client) (api.View, error) { return c.Lift(cmd.Context(), request) })
			}
			upgrades, err := a.writingUpgrades(&o)
			if err != nil {
				return err
			}
			return a.showOutcome(ordering.Desk{Upgrades: upgrades}.Lift(cmd.Context(), request))
		},
	}
	o.declare(cmd)
	a.declareServer(cmd)
	declareAuthor(cmd, &by, &reason)
	declareDryRun(cmd, &dryRun)
	return cmd
}

func (a *app) showOutcome(out *ordering.Outcome, err error) error {
	if err != nil {
		return err
	}
	return a.showAnswer(api.OutcomeView(out), nil)
}

func (a *app) author(by nonEmpty) string {
	name := cmp.Or(string(by), a.Getenv("USER"))
	if name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return "unknown"
}
