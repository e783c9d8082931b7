package cli

import "github.com/spf13/cobra"

func (a *app) stateCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "state",
		Short: "Move the stored history in and out, in qontract-reconcile's layout, or clear a lock",
		Example: `  drover state import from-bucket --state state.db
  drover state export backup --state state.db`,
	}, a.stateImportCommand(), a.stateExportCommand(), a.stateUnlockCommand())
}
