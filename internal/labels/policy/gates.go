package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"drover/internal/client/ocm"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/policy/rollout"
)

// OpenGate is a gate of a later minor version that a cluster has not agreed to.
type OpenGate struct {
	Cluster     string `json:"cluster"`
	ClusterID   string `json:"clusterId"`
	ID          string `json:"gate"`
	Label       string `json:"label"`
	Minor       string `json:"version"`
	Description string `json:"description,omitempty"`
	URL         string `json:"documentationUrl,omitempty"`
	// Condition, which only OCM can judge, may exempt the cluster.
	Condition string `json:"condition,omitempty"`
	Agreed    bool   `json:"agreed"`
}

// GateFilter narrows gates to an id or a minor version. The zero value lets all through.
type GateFilter struct{ ID, Minor string }

// OpenGates lists the open gates of the clusters. One that cannot be read is a problem, and stops no other.
func OpenGates(ctx context.Context, client *ocm.Client, clusters []Cluster, filter GateFilter) ([]OpenGate, problem.List, error) {
	gates, err := client.Gates(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("list the version gates: %w", err)
	}
	gates, err = filter.apply(gates)
	if err != nil {
		return nil, nil, err
	}
	var ids []string
	for _, c := range clusters {
		ids = append(ids, c.SubscriptionID)
	}
	live, err := client.Clusters(ctx, ids)
	if err != nil {
		return nil, nil, fmt.Errorf("list the clusters: %w", err)
	}
	slices.SortFunc(live, func(a, b ocm.Cluster) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	open, errs := make([][]OpenGate, len(live)), make([]error, len(live))
	parallel.Each(ocm.DefaultConcurrency, live, func(i int, c ocm.Cluster) {
		open[i], errs[i] = openGatesOf(ctx, client, c, gates)
	})
	var p Plan
	for i, err := range errs {
		if err != nil {
			p.fail("cluster "+live[i].Name, "its gates are unknown: %v", err)
		}
	}
	for _, c := range clusters {
		if !slices.ContainsFunc(live, func(l ocm.Cluster) bool { return l.ID == c.ID }) {
			p.warn(c.subject(), "it is not among the managed OSD and ROSA clusters, so its gates are unknown")
		}
	}
	return slices.Concat(open...), p.Problems, nil
}

func (f GateFilter) apply(gates []ocm.Gate) ([]ocm.Gate, error) {
	var ids []string
	for _, g := range gates {
		ids = append(ids, g.ID)
	}
	if f.ID != "" && !slices.Contains(ids, f.ID) {
		return nil, fmt.Errorf("there is no gate %q%s", f.ID, problem.Hint(f.ID, ids))
	}
	return slices.DeleteFunc(gates, func(g ocm.Gate) bool { return f.ID != "" && g.ID != f.ID || f.Minor != "" && g.Minor != f.Minor }), nil
}

func openGatesOf(ctx context.Context, client *ocm.Client, c ocm.Cluster, gates []ocm.Gate) ([]OpenGate, error) {
	ahead, err := gatesAhead(c, gates)
	if len(ahead) == 0 {
		return nil, err
	}
	agreed, err := client.AgreedGates(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(ahead, func(g OpenGate) bool { return slices.Contains(agreed, g.ID) }), nil
}

func gatesAhead(c ocm.Cluster, gates []ocm.Gate) ([]OpenGate, error) {
	current, err := version.Parse(c.Version)
	if err != nil {
		return nil, err
	}
	var ahead []OpenGate
	for _, g := range gates {
		minor, ok := version.ParseMinor(g.Minor)
		forSTS := g.STSOnly || g.Label == rollout.GateSTS
		if !ok || minor.Compare(current.Minor()) <= 0 || forSTS && !c.STS {
			continue
		}
		open := OpenGate{Cluster: c.Name, ClusterID: c.ID, ID: g.ID, Label: g.Label, Minor: g.Minor, Description: g.Description, URL: g.DocumentationURL}
		if !forSTS {
			open.Condition = g.Condition
		}
		ahead = append(ahead, open)
	}
	return ahead, nil
}

// Agreeable leaves out the gates with a condition, unless the filter names one: an agreement cannot be assumed for what may not apply.
func (f GateFilter) Agreeable(gates []OpenGate) ([]OpenGate, problem.List) {
	var p Plan
	gates = slices.DeleteFunc(gates, func(g OpenGate) bool {
		skip := g.Condition != "" && f.ID == ""
		if skip {
			p.warn("cluster "+g.Cluster, "gate %s applies only where %s; agree to it with --gate", g.ID, g.Condition)
		}
		return skip
	})
	return gates, p.Problems
}

// Agree agrees to the gates, and marks those that OCM accepted.
func Agree(ctx context.Context, client *ocm.Client, gates []OpenGate) problem.List {
	var p Plan
	for i, g := range gates {
		err := client.AgreeGate(ctx, g.ClusterID, g.ID)
		gates[i].Agreed = err == nil
		if err != nil {
			p.fail("cluster "+g.Cluster, "agree to gate %s: %v", g.ID, err)
		}
	}
	return p.Problems
}
