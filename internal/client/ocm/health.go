package ocm

import "context"

// NodeCounts are a cluster's nodes by type.
type NodeCounts struct{ Master, Infra, Compute int }

// Alert is one that fires on a cluster.
type Alert struct {
	Name     string `json:"name"`
	Severity string `json:"severity"`
}

// Operator is a ClusterOperator. Its Condition is available, upgrading, degraded or failing, or empty if unknown.
type Operator struct {
	Name      string `json:"name"`
	Condition string `json:"condition"`
	Reason    string `json:"reason"`
}

// LimitedSupport returns the summaries of the reasons for which a cluster's support is limited, less those that are overridden.
func (c *Client) LimitedSupport(ctx context.Context, clusterID string) (summaries []string, err error) {
	type wireReason struct {
		ref
		Summary  string `json:"summary"`
		Override struct {
			Enabled bool `json:"enabled"`
		} `json:"override"`
	}
	listed, err := listAll[wireReason](ctx, c, clusterPath(clusterID)+"/limited_support_reasons", nil)
	for _, reason := range listed {
		if !reason.Override.Enabled {
			summaries = append(summaries, reason.Summary)
		}
	}
	return summaries, err
}

// Alerts returns the alerts that a cluster's telemetry shows.
func (c *Client) Alerts(ctx context.Context, clusterID string) ([]Alert, error) {
	var reply struct {
		Alerts []Alert `json:"alerts"`
	}
	err := c.get(ctx, clusterPath(clusterID)+"/metric_queries/alerts", &reply)
	return reply.Alerts, err
}

// Operators returns the operators that a cluster's telemetry shows.
func (c *Client) Operators(ctx context.Context, clusterID string) ([]Operator, error) {
	var reply struct {
		Operators []Operator `json:"operators"`
	}
	err := c.get(ctx, clusterPath(clusterID)+"/metric_queries/cluster_operators", &reply)
	return reply.Operators, err
}

// ReportedNodes counts the nodes that a cluster's telemetry shows.
func (c *Client) ReportedNodes(ctx context.Context, clusterID string) (counts NodeCounts, err error) {
	var reply struct {
		Nodes []struct {
			Type   string `json:"type"`
			Amount int    `json:"amount"`
		} `json:"nodes"`
	}
	err = c.get(ctx, clusterPath(clusterID)+"/metric_queries/nodes", &reply)
	for _, n := range reply.Nodes {
		switch n.Type {
		case "master":
			counts.Master += n.Amount
		case "infra":
			counts.Infra += n.Amount
		case "compute":
			counts.Compute += n.Amount
		}
	}
	return counts, err
}
