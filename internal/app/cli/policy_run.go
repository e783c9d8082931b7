package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/policy/rollout"
)

// policyRun makes a command's failure a JSON document too, where -o asks for one.
func (a *app) policyRun(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, shown := err.(exitStatus); shown || err == nil || isUsage(err) { //nolint:errorlint // show returns it unwrapped.
			return err
		}
		problems := problemsOf(err)
		return a.show(view{text: func(io.Writer, term.Style) {}, problems: problems, json: asJSON(struct {
			Problems problem.List `json:"problems"`
		}{problems})})
	}
}

// showDocument prints aus-cli's JSON, whatever -o says. It has no place for warnings, so they go to stderr.
func (a *app) showDocument(doc any, warnings problem.List) error {
	defer a.printProblems(warnings)
	return asJSON(doc)(a.Stdout)
}

// editPolicies reads the organization, plans an edit and, if it is valid and meant, writes it.
func (a *app) editPolicies(ctx context.Context, o *policyOptions, edit func(policySession) (policy.Plan, error)) error {
	s, err := a.openPolicies(ctx, o)
	if err != nil {
		return err
	}
	plan, err := edit(s)
	if err != nil {
		return err
	}
	if s.tree != nil {
		plan.WarnOfSync(s.Snapshot, syncedLabels(s.tree, s.OrgID))
	}
	valid := !plan.Problems.Failed()
	if o.dump && valid {
		return a.showDocument(plan.Result, plan.Problems)
	}
	if !o.dryRun && valid && len(plan.Changes) > 0 {
		a.notef("Writing to organization %s (%s).", s.OrgName, s.OrgID)
		bar := a.startProgress("Writing labels")
		plan.Apply(ctx, s.accounts, bar.Set)
		bar.Stop()
	}
	return a.show(view{
		text: func(w io.Writer, style term.Style) {
			// With --dump, stdout is a document or nothing.
			if !o.dump {
				writePolicyChanges(w, style, plan.Changes)
				fmt.Fprintln(w, policySummary(plan, valid, o.dryRun))
			}
		},
		json: asJSON(struct {
			Org       string           `json:"orgId"`
			DryRun    bool             `json:"dryRun"`
			Changes   []*policy.Change `json:"changes"`
			Unchanged int              `json:"unchanged"`
			Problems  problem.List     `json:"problems"`
		}{s.OrgID, o.dryRun, append([]*policy.Change{}, plan.Changes...), plan.Unchanged, append(problem.List{}, plan.Problems...)}),
		problems: plan.Problems,
	})
}

func writePolicyChanges(w io.Writer, style term.Style, changes []*policy.Change) {
	shown := func(value *string) string {
		if *value == "" {
			return `""`
		}
		return *value
	}
	for _, c := range changes {
		title := c.Subject()
		if c.Status == policy.Incomplete {
			title += " (incomplete)"
		}
		fmt.Fprintln(w, style.Paint(term.Bold, title))
		table := term.Table{Indent: "  "}
		for _, d := range c.Differences {
			key := strings.TrimPrefix(d.Key, rollout.LabelPrefix)
			switch {
			case d.Old == nil:
				table.Add(term.Cell{Text: "+ " + key, Color: term.Green}, term.Cell{Text: shown(d.New)})
			case d.New == nil:
				table.Add(term.Cell{Text: "- " + key, Color: term.Red}, term.Cell{Text: shown(d.Old)})
			default:
				table.Add(term.Cell{Text: "~ " + key, Color: term.Yellow}, term.Cell{Text: shown(d.Old) + " -> " + shown(d.New)})
			}
		}
		table.Write(w, style)
	}
}

func policySummary(plan policy.Plan, valid, dryRun bool) string {
	switch {
	case !valid:
		return "The change is invalid, so nothing was written."
	case len(plan.Changes) == 0:
		return "No changes."
	case dryRun:
		return fmt.Sprintf("Dry run: %d to change, %d unchanged. Nothing was written.", len(plan.Changes), plan.Unchanged)
	}
	done := 0
	for _, c := range plan.Changes {
		if c.Status == policy.Done {
			done++
		}
	}
	if failed := len(plan.Changes) - done; failed > 0 {
		return fmt.Sprintf("%d changed, %d incomplete, %d unchanged.", done, failed, plan.Unchanged)
	}
	return fmt.Sprintf("%d changed, %d unchanged.", done, plan.Unchanged)
}
