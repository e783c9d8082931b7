package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/demo"
	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/upgrade/plan"
)

// simVariable holds the address of a `drover sim --manual`.
const simVariable = "DROVER_SIM"

var (
	// simulatedCommands can be confined to a simulator.
	simulatedCommands = []string{"advance", "upgrades", "state", "validate"}
	// fleetlessCommands change no fleet and no state, so a simulator is nothing to them.
	fleetlessCommands = []string{"sim", "demo", "version", "completion", "help", cobra.ShellCompRequestCmd}
)

// joinSimulator puts a command on the clock and the state of the simulator that DROVER_SIM names.
// It refuses whatever could reach a real fleet or its state from there.
func (a *app) joinSimulator(cmd *cobra.Command) error {
	address := a.Getenv(simVariable)
	if address == "" || cmd.HasSubCommands() {
		return nil
	}
	name := strings.Fields(cmd.CommandPath())[1]
	switch {
	case slices.Contains(fleetlessCommands, name), cmd.CommandPath() == "drover upgrades route":
		return nil
	case !slices.Contains(simulatedCommands, name):
		return problem.Usagef("%s is set, and '%s' does not work on the simulator; unset it to work on a real fleet", simVariable, cmd.CommandPath())
	}
	for _, flag := range []string{"state", "server"} {
		if cmd.Flags().Changed(flag) {
			return problem.Usagef("%s does not go with --%s or DROVER_%s, since the simulator has a state of its own", simVariable, flag, variableOf(flag))
		}
	}
	session, err := demo.Join(cmd.Context(), address)
	if err != nil {
		return fmt.Errorf("%s: %w", simVariable, err)
	}
	a.session, a.Now, a.host.Now = session, session.Now, session.Now
	if name != "advance" {
		// Nobody must take a simulated order for a real one.
		a.host.Notef("Simulator: %s", plan.When(session.Now()))
	}
	return cmd.Flags().Set("state", session.State)
}

func (a *app) advanceCommand() *cobra.Command {
	var where workspace.Config
	cmd := &cobra.Command{
		Use:   "advance DURATION",
		Short: "Let time pass in the simulator, and print what happens",
		Long: `Let time pass in the simulator, and print what happens.

It needs the address of a 'drover sim --manual' in DROVER_SIM. It stands in for the
service: it makes a pass at the start, after each simulated hour, and at the end.
The clock stops at a pass that fails.`,
		Example: `  export DROVER_SIM=http://127.0.0.1:8600
  drover advance 2d --data examples/practice/data`,
		Args:              arguments("DURATION"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			var by span
			if by.Set(args[0]) != nil || time.Duration(by) < time.Minute || time.Duration(by) > longestRehearsal {
				return problem.Usagef("want a duration from 1m to 366d, such as 90m, 12h or 2d")
			}
			if a.session == nil {
				return problem.Usagef("advance works only on a simulator: start 'drover sim FILE --manual', and put its address in %s", simVariable)
			}
			// Each pass would name the state again.
			quiet := a.host
			quiet.Stderr = io.Discard
			upgrades := jobs.NewUpgrades(workspace.New(quiet, where), jobs.UpgradesConfig{Simulator: a.session.Input})
			progress, err := a.session.Advance(cmd.Context(), time.Duration(by), upgrades.Apply)
			if err != nil {
				return err
			}
			return a.show(progressView(progress))
		},
	}
	declareDataAndState(cmd, &where)
	return cmd
}

func progressView(p demo.Progress) view {
	text := func(w io.Writer, _ term.Style) {
		for _, e := range p.Events {
			fmt.Fprintf(w, "%s  %s\n", plan.When(e.At), term.Safe(demo.Describe(e)))
		}
		fmt.Fprintf(w, "It is now %s.\n", plan.When(p.Now))
	}
	return view{text: text, json: asJSON(p), problems: p.Problems}
}
