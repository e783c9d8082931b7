package ocm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"drover/internal/policy/desired"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// entries is the provider of those of a fleet's entries that are clusters of one organization.
type entries struct {
	clusters
	access  Access
	request provider.Request
	entries []*desired.Entry
}

// Entries returns the provider of a fleet's entries, which must all name one organization.
// It reads nothing before Discover, and an organization that cannot be read leaves the rest of the fleet alone.
func Entries(access Access, fleet provider.Request, all []*desired.Entry) provider.Provider {
	fleet.Org, fleet.IgnoreSTS = all[0].OCM, false
	return &entries{access: access, request: fleet, entries: all}
}

func (e *entries) Discover(ctx context.Context) provider.Inventory {
	found, err := e.list(ctx)
	if err == nil {
		return found
	}
	found = provider.Inventory{}
	for _, entry := range e.entries {
		found.Members = append(found.Members, provider.Unread(entry, Traits(false), fmt.Errorf("organization %s: %w", entry.OCM.Name, err)))
		found.Problems.Policies = append(found.Problems.Policies, entry.Problems...)
	}
	return found
}

func (e *entries) list(ctx context.Context) (found provider.Inventory, err error) {
	if mistakes := e.request.Org.Problems; mistakes.Failed() {
		return found, errors.New(mistakes.Summary())
	}
	e.org, err = Open(ctx, e.access, e.request, true)
	if err != nil {
		return found, err
	}

	labelled := map[string]bool{}
	for _, c := range e.org.clusters {
		labelled[c.Name] = labelled[c.Name] || e.org.hasLabelPolicy(c) && !e.org.Org.Disabled(plan.ByLabels)
	}
	named := make([]desired.FileCluster, len(e.entries))
	for i, entry := range e.entries {
		named[i] = entry.FileCluster
		if labelled[entry.Name] {
			named[i].Problems = append(slices.Clip(entry.Problems), desired.SharedCluster(entry.Pos, entry.Name, "the rollout by labels of organization "+entry.OCM.Name))
		}
	}
	found = e.org.Listed(named, false)
	if found.Problems.Unread.Failed() {
		return found, errors.New(found.Problems.Unread.Summary())
	}
	for _, m := range found.Members {
		m.Entry = m.Name
	}
	found.Problems.Other = append(found.Problems.Other, e.org.HealthProblems()...)
	return found, nil
}
