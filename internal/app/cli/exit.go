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

// usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isUsage(err error) bool { return errors.As(err, &usageError{}) }

// exitCode prints what is left to say about a command's error.
func (a *app) exitCode(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	a.printProblems(problemsOf(err))
	if a.parsed && !isUsage(err) {
		return int(exitFailed)
	}
	a.notef("See '%s --help'.", cmd.CommandPath())
	return int(exitUsage)
}

// problemsOf turns an error, or each of several joined ones, into a problem.
func problemsOf(err error) problem.List {
	if err == nil {
		return problem.List{}
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		var list problem.List
		for _, each := range joined.Unwrap() {
			list = append(list, problemsOf(each)...)
		}
		return list
	}
	if p, ok := errors.AsType[problem.Problem](err); ok && p.Error() == err.Error() {
		return problem.List{p}
	}
	return problem.List{{Message: err.Error()}}
}
