package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"drover/internal/app/policyedit"
	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// policyRun makes a command's failure a JSON document too, where -o asks for one.
func (a *app) policyRun(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, shown := err.(exitStatus); shown || err == nil || problem.IsUsage(err) { //nolint:errorlint // show returns it unwrapped.
			return err
		}
		problems := problem.Of(err)
		return a.show(view{text: func(io.Writer, term.Style) {}, problems: problems, json: asJSON(struct {
			Problems problem.List `json:"problems"`
		}{problems})})
	}
}

// showDocument prints aus-cli's JSON, whatever -o says. It has no place for warnings, so they go to stderr.
func (a *app) showDocument(doc any, warnings problem.List) error {
	defer a.host.PrintProblems(warnings)
	return asJSON(doc)(a.Stdout)
}

// editPolicies reads the organization, plans an edit, and applies it as the flags say.
func (a *app) editPolicies(ctx context.Context, o *policyOptions, planEdit func(*policyedit.Session) (policy.Plan, error)) error {
	s, err := a.openPolicies(ctx, o)
	if err != nil {
		return err
	}
	plan, err := planEdit(s)
	if err != nil {
		return err
	}
	edit := s.Apply(ctx, plan, o.dryRun || o.dump)
	edit.DryRun = o.dryRun
	if o.dump && !edit.Problems.Failed() {
		return a.showDocument(plan.Result, edit.Problems)
	}
	v := view{text: edit.Write, json: asJSON(edit), problems: edit.Problems}
	if o.dump {
		// With --dump, stdout is a document or nothing.
		v.text = func(io.Writer, term.Style) {}
	}
	return a.show(v)
}
