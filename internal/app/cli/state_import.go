package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"drover/internal/lib/term"
	"drover/internal/runtime/state"
)

func (a *app) stateImportCommand() *cobra.Command {
	var store storeOptions
	var source dataOptions
	var force bool
	cmd := &cobra.Command{
		Use:   "import DIR",
		Short: "Read an export, or a copy of qontract-reconcile's bucket, into the state",
		Example: `  aws s3 sync s3://BUCKET/state from-bucket
  drover state import from-bucket --state state.db`,
		Args:              arguments("DIR"),
		ValidArgsFunction: completeFolders,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.importState(cmd.Context(), &store, &source, args[0], force)
			if isUsage(err) {
				return err
			}
			result.Skipped = append([]string{}, result.Skipped...)
			refused := len(result.Problems.Errors())
			result.Problems = append(problemsOf(err), result.Problems...)
			return a.show(view{
				text: asLine("Imported %s; %d unchanged, %d skipped, %d refused.",
					term.Count(result.Imported, "document"), result.Unchanged, len(result.Skipped), refused),
				json: asJSON(result), problems: result.Problems,
			})
		},
	}
	store.declare(cmd)
	source.declare(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "overwrite stored documents that differ")
	return cmd
}

func (a *app) importState(ctx context.Context, o *storeOptions, source *dataOptions, dir string, force bool) (state.ImportResult, error) {
	// A misspelt folder should leave no new store behind.
	if _, err := os.Stat(dir); err != nil {
		return state.ImportResult{}, err
	}
	store, err := a.writeStore(ctx, o, source)
	if err != nil {
		return state.ImportResult{}, err
	}
	defer store.Close()
	return state.Import(ctx, store, dir, force)
}
