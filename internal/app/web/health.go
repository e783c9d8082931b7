package web

import (
	"encoding/json"
	"slices"
	"time"

	"drover/internal/runtime/daemon"
	"drover/internal/upgrade"
)

// caveats say why an answer may not be what it seems. Every page shows them, and every JSON document has them.
type caveats struct {
	Failing []daemon.Failure `json:"failing,omitempty"`
	Old     []oldOrg         `json:"old,omitempty"`
	// Slips are filters that name something which is not there.
	Slips []string `json:"unknownFilters,omitempty"`
}

// oldOrg is an organization that is shown as an earlier pass saw it.
type oldOrg struct {
	Org   string    `json:"org"`
	OrgID string    `json:"orgId"`
	At    time.Time `json:"at"`
}

// addTo returns a JSON object with the caveats beside its own fields.
func (c caveats) addTo(document any) (any, error) {
	if len(c.Failing)+len(c.Old)+len(c.Slips) == 0 {
		return document, nil
	}
	fields := map[string]json.RawMessage{}
	for _, part := range []any{document, c} {
		encoded, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(encoded, &fields); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// withLastKnown puts an earlier pass in the place of each that learned nothing, with the problems of the later one.
func (c Config) withLastKnown(current *upgrade.Result) (*upgrade.Result, []oldOrg) {
	if c.LastKnown == nil {
		return current, nil
	}
	var old []oldOrg
	shown := *current
	shown.Orgs = slices.Clone(current.Orgs)
	for i, org := range current.Orgs {
		known := c.LastKnown(org.Org)
		if known == nil || known == org || known.At.After(org.At) {
			continue
		}
		shown.Orgs[i] = new(*known)
		shown.Orgs[i].Problems = (&upgrade.Result{Orgs: []*upgrade.OrgResult{org}}).AllProblems()
		old = append(old, oldOrg{Org: org.Org.Name, OrgID: org.Org.ID, At: known.At.UTC()})
		if known.At.Before(shown.At) {
			shown.At = known.At
		}
	}
	return &shown, old
}

// IsOld reports whether an organization is shown as an earlier pass saw it.
func (s *snapshot) IsOld(orgID string) bool {
	return slices.ContainsFunc(s.old, func(o oldOrg) bool { return o.OrgID == orgID })
}

// unread reports whether the latest pass could not list an organization's clusters, and none before it either.
func (s *snapshot) unread(name string) bool {
	return slices.ContainsFunc(s.Result.Orgs, func(o *upgrade.OrgResult) bool {
		return (o.Org.Name == name || o.Org.ID == name) && len(o.Rollouts) == 0 && o.Problems.Failed()
	})
}

// Fails reports whether the latest pass of a job failed.
func (q *request) Fails(job string) bool {
	return slices.ContainsFunc(q.Caveats.Failing, func(f daemon.Failure) bool { return f.Job == job })
}
