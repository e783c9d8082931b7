package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/runtime/state"
)

type exportResult struct {
	Exported int          `json:"exported"`
	Problems problem.List `json:"problems"`
}

func (a *app) stateExportCommand() *cobra.Command {
	var store storeOptions
	var source dataOptions
	cmd := &cobra.Command{
		Use:               "export DIR",
		Short:             "Write the state into a new or empty folder, a file per key",
		Example:           "  drover state export backup --state state.db",
		Args:              arguments("DIR"),
		ValidArgsFunction: completeFolders,
		RunE: func(cmd *cobra.Command, args []string) error {
			n, err := a.exportState(cmd.Context(), &store, &source, args[0])
			if isUsage(err) {
				return err
			}
			result := exportResult{Exported: n, Problems: problemsOf(err)}
			return a.show(view{
				text: asLine("Exported %s to %s.", term.Count(n, "document"), args[0]),
				json: asJSON(result), problems: result.Problems,
			})
		},
	}
	store.declare(cmd)
	source.declare(cmd)
	return cmd
}

func (a *app) exportState(ctx context.Context, o *storeOptions, source *dataOptions, dir string) (int, error) {
	store, exists, err := a.readStore(ctx, o, source)
	if err != nil {
		return 0, err
	}
	defer store.Close()
	if !exists {
		// An empty backup of a misspelt store would look like a good one.
		return 0, fmt.Errorf("there is no state at %s", store)
	}
	a.notef("State: %s", store)
	return state.Export(ctx, store, dir)
}
