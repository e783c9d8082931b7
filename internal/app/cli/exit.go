package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"drover/internal/lib/problem"
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

const (
	exitFailed  exitStatus = 1
	exitUsage   exitStatus = 2
	exitChanges exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitCode prints what is left to say about a command's error.
func (a *app) exitCode(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	a.host.PrintProblems(problem.Of(err))
	if a.parsed && !problem.IsUsage(err) {
		return int(exitFailed)
	}
	a.host.Notef("See '%s --help'.", cmd.CommandPath())
	return int(exitUsage)
}
