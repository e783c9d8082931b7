package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/upgrade/report"
)

func (a *app) upgradesStatusCommand() *cobra.Command {
	var fleet fleetOptions
	var filter report.Filter
	cmd := &cobra.Command{
		Use:   "status",
		Short: "List every cluster with its version, status and the reason for it",
		Example: `  drover upgrades status
  drover upgrades status --sector prod --status waiting
  drover upgrades status --all`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := a.upgrades(&fleet).Status(cmd.Context())
			if err != nil {
				return err
			}
			result.Problems = append(result.Problems, unknownSectors(filter.Sectors, report.Sectors(result))...)
			return a.show(view{
				text:     func(w io.Writer, style term.Style) { report.WriteStatus(w, style, result, filter) },
				json:     func(w io.Writer) error { return report.WriteStatusJSON(w, result, filter) },
				problems: result.AllProblems(),
			})
		},
	}
	fleet.declareReadOnly(cmd)
	wordsFlag(cmd, &filter.Sectors, "sector", "show only the sector of this `name`")
	wordsFlag(cmd, &filter.Statuses, "status", "show only this `status`", report.Statuses()...)
	cmd.Flags().BoolVar(&filter.All, "all", false, "also list the clusters that have no policy, or OCM's automatic upgrades on")
	return cmd
}

// unknownSectors keeps a misspelt filter from reading as "nothing is waiting".
func unknownSectors(asked, known []string) problem.List {
	var problems problem.List
	for _, name := range asked {
		if !slices.Contains(known, name) {
			problems = append(problems, problem.New(problem.Pos{}, "--sector", "no sector %q was found%s", name, problem.Hint(name, known)))
		}
	}
	return problems
}
