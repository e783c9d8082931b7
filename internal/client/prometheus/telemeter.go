package prometheus

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

const (
	// clusterLabel holds a cluster's external id.
	clusterLabel = "_id"
	// PromQL strings take Go's escapes, so %q quotes any organization id safely.
	alertsQuery = `alerts{alertstate="firing", severity="critical"} * on (_id) group_left(organization) ` +
		`max by (_id, organization) (ocm_subscription{organization=%q})`
	reportingQuery = `max by (_id) (cluster_version) * on (_id) group_left(organization) ` +
		`max by (_id, organization) (ocm_subscription{organization=%q})`
)

// Alerts asks Telemeter for the sorted names of the critical alerts now firing, by cluster external id.
// A cluster with none, or one that sends no telemetry, has no entry.
func (c *Client) Alerts(ctx context.Context, orgID string) (map[string][]string, error) {
	samples, err := c.askTelemeter(ctx, alertsQuery, orgID)
	if err != nil {
		return nil, fmt.Errorf("ask Telemeter for the alerts of organization %q: %w", orgID, err)
	}
	alerts := map[string][]string{}
	for _, s := range samples {
		id := s.Labels[clusterLabel]
		alerts[id] = append(alerts[id], s.Labels["alertname"])
	}
	for id, names := range alerts {
		slices.Sort(names)
		alerts[id] = slices.Compact(names)
	}
	return alerts, nil
}

// Reporting asks Telemeter for the external ids of the clusters that now send telemetry.
func (c *Client) Reporting(ctx context.Context, orgID string) (map[string]bool, error) {
	samples, err := c.askTelemeter(ctx, reportingQuery, orgID)
	if err != nil {
		return nil, fmt.Errorf("ask Telemeter which clusters of organization %q report: %w", orgID, err)
	}
	reporting := map[string]bool{}
	for _, s := range samples {
		reporting[s.Labels[clusterLabel]] = true
	}
	return reporting, nil
}

// askTelemeter refuses what could pass for an organization with nothing to report.
func (c *Client) askTelemeter(ctx context.Context, query, orgID string) ([]Sample, error) {
	if c.anonymous {
		return nil, errors.New("no credentials: its token is empty")
	}
	samples, err := c.Query(ctx, fmt.Sprintf(query, orgID))
	if len(samples) == 1 && samples[0].Labels == nil {
		return nil, errors.New("the result is not a vector")
	}
	return samples, err
}
