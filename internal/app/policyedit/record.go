package policyedit

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
	"drover/internal/runtime/journal"
)

// recordWithin bounds a write to the journal, which goes on after an interrupt.
const recordWithin = 10 * time.Second

// Author is who makes an edit, and why.
type Author struct{ By, Reason string }

// recorded makes a write, and puts the entries that it returns into the journal. A state that was named
// must be open before anything is written. The commands need no other, so trouble with the default one is a warning.
func (s *Session) recorded(ctx context.Context, write func() []journal.Entry) (problems problem.List) {
	store, err := s.workspace.WriteStore(ctx)
	if err != nil && s.workspace.NamesState() {
		return problem.Of(fmt.Errorf("nothing was written, since the journal cannot be opened: %w", err))
	}
	entries := write()
	if err == nil {
		defer store.Close()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordWithin)
		defer cancel()
		err = journal.Append(ctx, store, entries...)
	}
	if err != nil {
		p := problem.New(problem.Pos{}, "", "the change is not in the journal: %v", err)
		p.Warning = !s.workspace.NamesState()
		problems = problem.List{p}
	}
	return problems
}

func (s *Session) entry(kind journal.Kind, what string) journal.Entry {
	if reason := strings.TrimSpace(s.Author.Reason); reason != "" {
		what = reason + ": " + what
	}
	return journal.Entry{
		ID: strings.ToLower(rand.Text()), At: s.host.Now().UTC(), Kind: kind, Actor: s.Author.By,
		Env: s.env, OrgID: s.OrgID, Org: s.OrgName, Why: what,
	}
}

// changeEntries has those that are incomplete too, since some of their labels may have been written.
func (s *Session) changeEntries(changes []*policy.Change) (entries []journal.Entry) {
	for _, c := range changes {
		var parts []string
		for _, d := range c.Differences {
			parts = append(parts, describe(d))
		}
		what := strings.Join(parts, ", ")
		if c.Status == policy.Incomplete {
			what += " (incomplete: not all of it was written)"
		}
		e := s.entry(journal.PolicyChanged, what)
		e.Cluster, e.ClusterID, e.Sector = c.Cluster, c.ClusterID, c.Sector
		entries = append(entries, e)
	}
	return entries
}

func describe(d policy.Difference) string {
	key := strings.TrimPrefix(d.Key, rollout.LabelPrefix)
	switch {
	case d.Old == nil:
		return fmt.Sprintf("set %s to %q", key, *d.New)
	case d.New == nil:
		return fmt.Sprintf("deleted %s (was %q)", key, *d.Old)
	}
	return fmt.Sprintf("set %s to %q (was %q)", key, *d.New, *d.Old)
}

func (s *Session) gateEntries(gates []policy.OpenGate) (entries []journal.Entry) {
	sectors := map[string]string{}
	for _, c := range s.Clusters {
		sectors[c.ID] = c.Labels[rollout.LabelSector]
	}
	for _, g := range gates {
		if g.Agreed {
			e := s.entry(journal.GateAgreed, fmt.Sprintf("agreed to gate %s (%s) for %s", g.ID, cmp.Or(g.Label, "no label"), g.Minor))
			e.Cluster, e.ClusterID, e.Sector = g.Cluster, g.ClusterID, sectors[g.ClusterID]
			entries = append(entries, e)
		}
	}
	return entries
}
