package policyedit

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/runtime/journal"
)

// Gates are version gates that clusters had not agreed to.
type Gates struct {
	Gates    []policy.OpenGate `json:"gates"`
	Problems problem.List      `json:"problems"`

	summary string
}

// OpenGates lists the clusters' gates that pass the filter.
func (s *Session) OpenGates(ctx context.Context, clusters []policy.Cluster, filter policy.GateFilter) (Gates, error) {
	gates, problems, err := policy.OpenGates(ctx, s.clusters, clusters, filter)
	return Gates{
		Gates: append([]policy.OpenGate{}, gates...), Problems: append(problem.List{}, problems...), summary: term.Count(len(gates), "open gate") + ".",
	}, err
}

// Agree agrees to those of the open gates that the filter allows.
func (s *Session) Agree(ctx context.Context, open Gates, filter policy.GateFilter, dryRun bool) Gates {
	gates, skipped := filter.Agreeable(open.Gates)
	agreed := Gates{Gates: append([]policy.OpenGate{}, gates...), Problems: append(open.Problems, skipped...)}
	if dryRun {
		agreed.summary = fmt.Sprintf("Dry run: %s to agree to. Nothing was written.", term.Count(len(gates), "gate"))
		return agreed
	}
	var entries []journal.Entry
	if len(gates) > 0 {
		unrecorded := s.recorded(ctx, func() []journal.Entry {
			agreed.Problems = append(agreed.Problems, policy.Agree(ctx, s.clusters, agreed.Gates)...)
			entries = s.gateEntries(agreed.Gates)
			return entries
		})
		agreed.Problems = append(agreed.Problems, unrecorded...)
	}
	agreed.summary = fmt.Sprintf("Agreed to %s.", term.Count(len(entries), "gate"))
	return agreed
}

// Write prints the gates as text, less the problems.
func (gates Gates) Write(w io.Writer, style term.Style) {
	var table term.Table
	for _, g := range gates.Gates {
		state := term.Cell{Text: "open", Color: term.Yellow}
		if g.Agreed {
			state = term.Cell{Text: "agreed", Color: term.Green}
		}
		about := []string{g.Description, g.URL}
		if g.Condition != "" {
			about = append(about, "(only where "+g.Condition+")")
		}
		about = slices.DeleteFunc(about, func(text string) bool { return text == "" })
		table.Add(term.Cell{Text: g.Cluster}, state, term.Cell{Text: g.Minor}, term.Cell{Text: g.ID}, term.Cell{Text: g.Label}, term.Cell{Text: strings.Join(about, " ")})
	}
	table.Write(w, style)
	fmt.Fprintln(w, gates.summary)
}
