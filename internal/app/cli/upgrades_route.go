package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/lib/problem"
	"drover/internal/lib/version"
)

func (a *app) upgradesRouteCommand() *cobra.Command {
	var q jobs.RouteQuestion
	cmd := &cobra.Command{
		Use:   "route FROM TO --graph FILE|FOLDER|URL",
		Short: "Find the way from one OpenShift release to another",
		Long: `Find the way from one OpenShift release to another, with each hop's known risks.

FROM is a version, and TO a version or a minor. The route has the fewest hops
that are recommended, or whose risks are all accepted. It needs no fleet, state
or login. Without a route, the exit code is 1.`,
		Example: `  drover upgrades route 4.16.30 4.20 --graph https://api.openshift.com/api/upgrades_info/v1/graph
  drover upgrades route 4.16.30 4.18.9 --graph graphs/ --channel eus-4.18 --accept-risk OVNEgressIPFailure`,
		Args: arguments("FROM", "TO"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			q.From, err = version.Parse(version.Plain(args[0]))
			if err != nil {
				return problem.Usagef("FROM: %v", err)
			}
			q.Goal, err = version.ParseGoal(args[1])
			if err != nil {
				return problem.Usagef("TO: %v", err)
			}
			if q.Graph == "" {
				return problem.Usagef("--graph is needed: a file, a folder of CHANNEL.json files, or the address of an update service")
			}

			answer, err := jobs.Route(cmd.Context(), a.host, q)
			if err != nil {
				return err
			}
			err = a.show(view{text: answer.Write, json: asJSON(answer), problems: answer.Problems})
			if err == nil && !answer.Reachable {
				return exitFailed
			}
			return err
		},
	}
	cmd.Flags().Var((*nonEmpty)(&q.Graph), "graph", "the update graph: a `file`, a folder of CHANNEL.json(.gz) files, or a service's URL")
	cmd.Flags().Var((*nonEmpty)(&q.Channel), "channel", "start in the channel of this `name`, or in this group (default stable)")
	complete(cmd, "channel", "stable", "eus", "fast", "candidate")
	wordsFlag(cmd, &q.Accepted, "accept-risk", "accept the known risk of this `name`")
	return cmd
}
