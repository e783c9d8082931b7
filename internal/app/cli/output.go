package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/app/api"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

const (
	outputText = "text"
	outputJSON = "json"
)

// view is a command's result in both forms. Its JSON must hold the problems.
type view struct {
	text     func(io.Writer, term.Style)
	json     func(io.Writer) error
	problems problem.List
	// streamed is set, in place of problems, on a view that reads as it is printed.
	streamed func() problem.List
	// changes asks for the exit code of pending changes.
	changes bool
}

// show prints a result as -o asks, and fails the run if a problem does.
func (a *app) show(v view) error {
	var err error
	if a.output == outputJSON {
		err = v.json(a.Stdout)
	} else {
		out := bufio.NewWriter(a.Stdout)
		v.text(out, term.Detect(a.Stdout, a.Getenv))
		err = out.Flush()
	}
	if v.streamed != nil {
		v.problems = v.streamed()
	}
	if a.output != outputJSON {
		// Last, so that a long result does not scroll them away.
		a.host.PrintProblems(v.problems)
	}
	switch {
	case err != nil:
		return fmt.Errorf("write the result: %w", err)
	case v.problems.Failed():
		return exitFailed
	case v.changes:
		return exitChanges
	}
	return nil
}

// declareOutput gives a command a further value for -o.
func (a *app) declareOutput(cmd *cobra.Command, further string) {
	forms := []string{outputText, outputJSON, further}
	cmd.Flags().VarP(&choice{&a.output, forms}, "output", "o", "print results as `"+strings.Join(forms, "|")+"`")
	complete(cmd, "output", forms...)
}

// asJSON is the JSON form of a result that is small enough to hold whole.
var asJSON = api.AsJSON

// asLine is the text form of a result that is one line.
func asLine(format string, args ...any) func(io.Writer, term.Style) {
	return func(w io.Writer, _ term.Style) { fmt.Fprintln(w, term.Safe(fmt.Sprintf(format, args...))) }
}
