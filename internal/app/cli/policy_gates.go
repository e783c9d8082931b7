package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
)

func (a *app) gatesCommand() *cobra.Command {
	list := a.gateCommand(false, &cobra.Command{
		Use: "gates", Short: "List the version gates that clusters have not agreed to",
		Example: `  drover policy gates
  drover policy gates agree --cluster-name prod-1 --version 4.18`,
	})
	list.AddCommand(a.gateCommand(true, &cobra.Command{
		Use: "agree", Short: "Agree to one gate, or to those of a minor version",
		Example: "  drover policy gates agree --selector sector=stage --version 4.18 --dry-run",
	}))
	return list
}

func (a *app) gateCommand(agree bool, cmd *cobra.Command) *cobra.Command {
	var o policyOptions
	var filter policy.GateFilter
	cmd.RunE = a.policyRun(func(cmd *cobra.Command, _ []string) error {
		if _, ok := version.ParseMinor(filter.Minor); filter.Minor != "" && !ok {
			return usagef("--version %q: want a minor version, such as 4.18", filter.Minor)
		}
		if agree && filter == (policy.GateFilter{}) {
			return usagef("name what to agree to with --gate or --version")
		}
		return a.runGates(cmd, &o, filter, agree)
	})
	if agree {
		o.declareWrite(cmd)
	} else {
		o.declare(cmd)
	}
	o.declareClusters(cmd)
	cmd.Flags().Var((*nonEmpty)(&filter.ID), "gate", "only the gate with this `id`")
	cmd.Flags().Var((*nonEmpty)(&filter.Minor), "version", "only the gates of this `minor` version, such as 4.18")
	return cmd
}

func (a *app) runGates(cmd *cobra.Command, o *policyOptions, filter policy.GateFilter, agree bool) error {
	pick, err := o.picker(agree)
	if err != nil {
		return err
	}
	s, err := a.openPolicies(cmd.Context(), o)
	if err != nil {
		return err
	}
	clusters, err := pick(s.Snapshot)
	if err != nil {
		return err
	}
	gates, problems, err := policy.OpenGates(cmd.Context(), s.clusters, clusters, filter)
	if err != nil {
		return err
	}
	summary := term.Count(len(gates), "open gate") + "."
	if agree {
		var skipped problem.List
		gates, skipped = filter.Agreeable(gates)
		problems = append(problems, skipped...)
		summary = fmt.Sprintf("Dry run: %s to agree to. Nothing was written.", term.Count(len(gates), "gate"))
		if !o.dryRun {
			refused := policy.Agree(cmd.Context(), s.clusters, gates)
			problems = append(problems, refused...)
			summary = fmt.Sprintf("Agreed to %s.", term.Count(len(gates)-len(refused), "gate"))
		}
	}
	return a.show(view{
		text: func(w io.Writer, style term.Style) {
			writeOpenGates(w, style, gates)
			fmt.Fprintln(w, summary)
		},
		json: asJSON(struct {
			Gates    []policy.OpenGate `json:"gates"`
			Problems problem.List      `json:"problems"`
		}{append([]policy.OpenGate{}, gates...), append(problem.List{}, problems...)}),
		problems: problems,
	})
}

func writeOpenGates(w io.Writer, style term.Style, gates []policy.OpenGate) {
	var table term.Table
	for _, g := range gates {
		state := term.Cell{Text: "open", Color: term.Yellow}
		if g.Agreed {
			state = term.Cell{Text: "agreed", Color: term.Green}
		}
		about := []string{g.Description, g.URL}
		if g.Condition != "" {
			about = append(about, "(only where "+g.Condition+")")
		}
		about = slices.DeleteFunc(about, func(text string) bool { return text == "" })
		table.Add(term.Cell{Text: g.Cluster}, state, term.Cell{Text: g.Minor}, term.Cell{Text: g.ID}, term.Cell{Text: g.Label}, term.Cell{Text: strings.Join(about, " ")})
	}
	table.Write(w, style)
}
