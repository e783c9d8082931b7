package policyedit

import (
	"context"
	"fmt"
	"io"
	"strings"

	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/policy/rollout"
	"drover/internal/runtime/journal"
)

// Edit is what came of a change to labels.
type Edit struct {
	Org       string           `json:"orgId"`
	DryRun    bool             `json:"dryRun"`
	Changes   []*policy.Change `json:"changes"`
	Unchanged int              `json:"unchanged"`
	Problems  problem.List     `json:"problems"`

	valid bool
}

// Apply writes a plan, if it is valid and this is no dry run.
func (s *Session) Apply(ctx context.Context, plan policy.Plan, dryRun bool) Edit {
	if s.tree != nil {
		plan.WarnOfSync(s.Snapshot, syncedLabels(s.tree, s.OrgID))
	}
	valid := !plan.Problems.Failed()
	if !dryRun && valid && len(plan.Changes) > 0 {
		unrecorded := s.recorded(ctx, func() []journal.Entry {
			s.host.Notef("Writing to organization %s (%s).", s.OrgName, s.OrgID)
			bar := s.host.StartProgress("Writing labels")
			defer bar.Stop()
			plan.Apply(ctx, s.Accounts, bar.Set)
			return s.changeEntries(plan.Changes)
		})
		plan.Problems = append(plan.Problems, unrecorded...)
	}
	return Edit{
		Org: s.OrgID, DryRun: dryRun, Changes: append([]*policy.Change{}, plan.Changes...), Unchanged: plan.Unchanged,
		Problems: append(problem.List{}, plan.Problems...), valid: valid,
	}
}

// Write prints the edit as text, less its problems.
func (e Edit) Write(w io.Writer, style term.Style) {
	shown := func(value *string) string {
		if *value == "" {
			return `""`
		}
		return *value
	}
	for _, c := range e.Changes {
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
	fmt.Fprintln(w, e.summary())
}

func (e Edit) summary() string {
	switch {
	case !e.valid:
		return "The change is invalid, so nothing was written."
	case len(e.Changes) == 0:
		return "No changes."
	case !e.DryRun && e.Changes[0].Status == policy.Planned:
		return "Nothing was written."
	case e.DryRun:
		return fmt.Sprintf("Dry run: %d to change, %d unchanged. Nothing was written.", len(e.Changes), e.Unchanged)
	}
	done := 0
	for _, c := range e.Changes {
		if c.Status == policy.Done {
			done++
		}
	}
	if failed := len(e.Changes) - done; failed > 0 {
		return fmt.Sprintf("%d changed, %d incomplete, %d unchanged.", done, failed, e.Unchanged)
	}
	return fmt.Sprintf("%d changed, %d unchanged.", done, e.Unchanged)
}
