package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

func (a *app) stateCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "state",
		Short: "Move the stored history in and out, in qontract-reconcile's layout, or clear a lock",
		Example: `  drover state import from-bucket --state state.db
  drover state export backup --state state.db`,
	}, a.stateImportCommand(), a.stateExportCommand(), a.stateUnlockCommand())
}

func (a *app) stateImportCommand() *cobra.Command {
	var where workspace.Config
	var force bool
	cmd := &cobra.Command{
		Use:   "import DIR",
		Short: "Read an export, or a copy of qontract-reconcile's bucket, into the state",
		Example: `  aws s3 sync s3://BUCKET/state from-bucket
  drover state import from-bucket --state state.db`,
		Args:              arguments("DIR"),
		ValidArgsFunction: completeFolders,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.open(where).ImportState(cmd.Context(), args[0], force)
			if problem.IsUsage(err) {
				return err
			}
			result.Skipped = append([]string{}, result.Skipped...)
			refused := len(result.Problems.Errors())
			result.Problems = append(problem.Of(err), result.Problems...)
			return a.show(view{
				text: asLine("Imported %s; %d unchanged, %d skipped, %d refused.",
					term.Count(result.Imported, "document"), result.Unchanged, len(result.Skipped), refused),
				json: asJSON(result), problems: result.Problems,
			})
		},
	}
	declareDataAndState(cmd, &where)
	cmd.Flags().BoolVar(&force, "force", false, "overwrite stored documents that differ")
	return cmd
}

type exportResult struct {
	Exported int          `json:"exported"`
	Problems problem.List `json:"problems"`
}

func (a *app) stateExportCommand() *cobra.Command {
	var where workspace.Config
	cmd := &cobra.Command{
		Use:               "export DIR",
		Short:             "Write the state into a new or empty folder, a file per key",
		Example:           "  drover state export backup --state state.db",
		Args:              arguments("DIR"),
		ValidArgsFunction: completeFolders,
		RunE: func(cmd *cobra.Command, args []string) error {
			n, err := a.open(where).ExportState(cmd.Context(), args[0])
			if problem.IsUsage(err) {
				return err
			}
			result := exportResult{Exported: n, Problems: problem.Of(err)}
			return a.show(view{
				text: asLine("Exported %s to %s.", term.Count(n, "document"), args[0]),
				json: asJSON(result), problems: result.Problems,
			})
		},
	}
	declareDataAndState(cmd, &where)
	return cmd
}

type unlockResult struct {
	// Unlocked is empty where nothing was cleared.
	Unlocked string       `json:"unlocked"`
	Problems problem.List `json:"problems"`
}

func (a *app) stateUnlockCommand() *cobra.Command {
	var where workspace.Config
	cmd := &cobra.Command{
		Use:   "unlock NAME",
		Short: "Clear a lock that is corrupt, or that a wrong clock has left",
		Long: `Clear a lock that is corrupt, or that a wrong clock has left.
The error of the run that it stops gives NAME. A lock that a killed run has left
expires by itself within minutes.`,
		Example: "  drover state unlock upgrades/production/1a2b3c --state state.db",
		Args:    arguments("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := a.open(where).Unlock(cmd.Context(), args[0])
			if problem.IsUsage(err) {
				return err
			}
			result, line := unlockResult{Problems: problem.Of(err)}, "No lock was cleared."
			if err == nil {
				result.Unlocked, line = args[0], "Cleared the lock "+args[0]+"."
			}
			return a.show(view{text: asLine("%s", line), json: asJSON(result), problems: result.Problems})
		},
	}
	declareDataAndState(cmd, &where)
	return cmd
}
