package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"drover/internal/app/demo"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
)

const (
	longestRehearsal = 366 * day
	largestFleetFile = 32 << 20
	// topSpeed is a day a second.
	topSpeed = 86400
)

type simOptions struct {
	listen   nonEmpty
	speed    float64
	rehearse days
	sources  []string
	dir      string
	manual   bool
}

func (a *app) simCommand() *cobra.Command {
	o := simOptions{listen: "127.0.0.1:8600"}
	cmd := &cobra.Command{
		Use:   "sim FLEET_FILE",
		Short: "Serve a simulated fleet, or rehearse weeks of a policy on it",
		Long: `Serve a simulated fleet, or rehearse weeks of a policy on it. Its clusters may be
in OCM, self-managed OpenShift, or Cluster API's.

By default it serves until interrupted, on the wall clock, so that plan and apply
work from another terminal. The file's dates move along, so that its start is now.
apply books by its own clock: once the simulator's is sped up or advanced, only
the commands that take --at agree with it.

With --manual, the file's dates stay as they are, and the clock moves only by
'drover advance'. Commands that have the simulator's address in DROVER_SIM run
on that clock, and reach no other fleet.

To see weeks go by, use --rehearse. It runs the real reconciler every simulated
hour, and for the slots between, and draws the result. Policies are the fleet's
labels, or come from --data. Data that has only rules applies to the labels.
Every address in the data is replaced by the simulator's, and no secret or
kubeconfig is read. The fleet file may script orders and the results of checks;
a check without a scripted result passes.`,
		Example: `  drover sim examples/fleet.yml
  drover sim examples/fleet.yml --rehearse 30d --data examples/app-interface`,
		Args: arguments("FLEET_FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.check(cmd.Flags()); err != nil {
				return err
			}
			text, err := readFleetFile(args[0])
			if err != nil {
				return err
			}
			fleet, script, err := demo.ParseFile(args[0], text)
			if err != nil {
				return err
			}
			if o.rehearse > 0 {
				return a.rehearse(cmd.Context(), fleet, script, &o)
			}
			if len(o.sources) > 0 {
				a.host.Notef("--data counts only with --rehearse.")
			}
			if !script.Empty() {
				a.host.Notef("The file's orders and checks count only with --rehearse.")
			}
			if o.manual {
				return a.serveManually(cmd.Context(), fleet, &o)
			}
			return a.serveFleet(cmd.Context(), fleet, &o)
		},
	}
	cmd.Flags().Var(&o.listen, "listen", "`address` to serve on; whoever reaches it controls the simulator")
	cmd.Flags().Float64Var(&o.speed, "speed", 1, "simulated seconds per real second; 0 stops the clock")
	cmd.Flags().BoolVar(&o.manual, "manual", false, "move the clock only by 'drover advance', and keep a state in sim.db for the commands that have DROVER_SIM")
	cmd.Flags().Var(&o.rehearse, "rehearse", "run the reconciler for this long, such as 30d, and draw the result")
	cmd.Flags().StringArrayVar(&o.sources, "data", nil, "`source` of the data to rehearse, as for upgrades plan; repeatable, later ones win (default: the fleet's labels)")
	cmd.Flags().StringVar(&o.dir, "dir", "", "`folder` for the kubeconfig and the fleet file of the clusters outside OCM (default: a temporary one), or for the state of --manual (default: the current one)")
	completeWith(cmd, "dir", completeFolders)
	completeWith(cmd, "data", completeFolders)
	return cmd
}

func (o *simOptions) check(flags *pflag.FlagSet) error {
	switch {
	case math.IsNaN(o.speed) || o.speed < 0 || o.speed > topSpeed:
		return problem.Usagef("--speed must be from 0 to %d", topSpeed)
	case o.rehearse > 0 && (flags.Changed("speed") || flags.Changed("listen") || o.dir != ""):
		return problem.Usagef("--rehearse serves nobody else, so it takes none of --speed, --listen and --dir")
	case o.manual && (o.rehearse > 0 || flags.Changed("speed")):
		return problem.Usagef("--manual leaves the clock to 'drover advance', so it takes neither --speed nor --rehearse")
	}
	return nil
}

func readFleetFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestFleetFile+1))
	if err != nil {
		return nil, err
	}
	if len(text) > largestFleetFile {
		return nil, fmt.Errorf("%s: a fleet file may have at most %d MiB", path, largestFleetFile>>20)
	}
	return text, nil
}

func (a *app) rehearse(ctx context.Context, fleet ocmsim.Fleet, script demo.Script, o *simOptions) error {
	scenario := demo.Scenario{Fleet: fleet, Script: script, Length: time.Duration(o.rehearse), Step: time.Hour}
	if len(o.sources) > 0 {
		d, err := a.open(workspace.Config{Sources: o.sources}).Load(ctx, upgrade.Schemas())
		if err != nil {
			return err
		}
		scenario.Data = d.Tree
	}
	s, err := demo.Play(ctx, a.host, scenario)
	if err != nil {
		return err
	}
	return a.show(view{text: s.Write, json: asJSON(s), problems: s.Problems})
}

// days is a flag that takes a whole number of days, such as 30d.
type days time.Duration

func (d *days) Type() string { return "days" }

func (d *days) String() string {
	if *d == 0 {
		return ""
	}
	return strconv.Itoa(int(time.Duration(*d)/day)) + "d"
}

func (d *days) Set(text string) error {
	number, hasUnit := strings.CutSuffix(text, "d")
	n, err := strconv.Atoi(number)
	if err != nil || !hasUnit || n < 1 || n > int(longestRehearsal/day) {
		return errors.New("want a number of days from 1d to 366d")
	}
	*d = days(time.Duration(n) * day)
	return nil
}
