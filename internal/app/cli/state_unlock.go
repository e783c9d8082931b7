package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

type unlockResult struct {
	// Unlocked is empty where nothing was cleared.
	Unlocked string       `json:"unlocked"`
	Problems problem.List `json:"problems"`
}

func (a *app) stateUnlockCommand() *cobra.Command {
	var where storeOptions
	var source dataOptions
	unlock := func(ctx context.Context, name string) error {
		p, err := a.findStore(ctx, &where, &source)
		if err != nil {
			return err
		}
		if _, err := os.Stat(p.path); !p.shared() && errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no state at %s; name the store with --state", p.path)
		}
		store, err := a.writeStore(ctx, &where, &source)
		if err != nil {
			return err
		}
		defer store.Close()
		return state.Unlock(ctx, store, name)
	}
	cmd := &cobra.Command{
		Use:   "unlock NAME",
		Short: "Clear a lock that is corrupt, or that a wrong clock has left",
		Long: `Clear a lock that is corrupt, or that a wrong clock has left.
The error of the run that it stops gives NAME. A lock that a killed run has left
expires by itself within minutes.`,
		Example: "  drover state unlock upgrades/production/1a2b3c --state state.db",
		Args:    arguments("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := unlock(cmd.Context(), args[0])
			if isUsage(err) {
				return err
			}
			result, line := unlockResult{Problems: problemsOf(err)}, "No lock was cleared."
			if err == nil {
				result.Unlocked, line = args[0], "Cleared the lock "+args[0]+"."
			}
			return a.show(view{text: asLine("%s", line), json: asJSON(result), problems: result.Problems})
		},
	}
	where.declare(cmd)
	source.declare(cmd)
	return cmd
}
