// Package telemeter reads the critical alerts that an organization's clusters report.
package telemeter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"drover/internal/oauth"
	"drover/internal/outbound"
)

const (
	timeout       = time.Minute
	maxReplyBytes = 32 << 20
	// PromQL strings take Go's escapes, so %q quotes any organization id safely.
	alertsQuery = `alerts{alertstate="firing", severity="critical"} * on (_id) group_left(organization) ` +
		`max by (_id, organization) (ocm_subscription{organization=%q})`
	reportingQuery = `max by (_id) (cluster_version) * on (_id) group_left(organization) ` +
		`max by (_id, organization) (ocm_subscription{organization=%q})`
)

// Config sets up a Client. A static bearer token goes in Credentials.AccessToken. QueryPath
// defaults to api/v1/query, and a nil field to its default.
type Config struct {
	BaseURL, QueryPath string
	Credentials        oauth.Credentials
	UserAgent          string
	Now                func() time.Time
	Transport          http.RoundTripper
}

// Client queries one Telemeter. It is safe for concurrent use.
type Client struct {
	endpoint, userAgent string
	transport           http.RoundTripper
	tokens              *oauth.Source
}

// New returns a Client. It makes no request.
func New(cfg Config) *Client {
	if cfg.Transport == nil {
		cfg.Transport = outbound.Paired
	}
	return &Client{
		endpoint:  strings.TrimRight(cfg.BaseURL, "/") + "/" + strings.TrimLeft(cmp.Or(cfg.QueryPath, "api/v1/query"), "/"),
		userAgent: cmp.Or(cfg.UserAgent, "drover"),
		transport: cfg.Transport,
		tokens:    oauth.NewSource(oauth.Config{Credentials: cfg.Credentials, UserAgent: cfg.UserAgent, Now: cfg.Now, Transport: cfg.Transport}),
	}
}

type reply struct {
	Status   string   `json:"status"`
	Error    string   `json:"error"`
	Warnings []string `json:"warnings"`
	Data     struct {
		ResultType string `json:"resultType"`
		Result     []struct {
			Metric struct {
				Cluster string `json:"_id"`
				Alert   string `json:"alertname"`
			} `json:"metric"`
		} `json:"result"`
	} `json:"data"`
}

// Alerts returns the sorted names of the critical alerts now firing, by cluster external id.
// A cluster with none, or one that sends no telemetry, has no entry.
func (c *Client) Alerts(ctx context.Context, orgID string) (map[string][]string, error) {
	r, err := c.query(ctx, fmt.Sprintf(alertsQuery, orgID))
	if err != nil {
		return nil, fmt.Errorf("ask Telemeter for the alerts of organization %q: %w", orgID, err)
	}
	alerts := map[string][]string{}
	for _, row := range r.Data.Result {
		alerts[row.Metric.Cluster] = append(alerts[row.Metric.Cluster], row.Metric.Alert)
	}
	for id, names := range alerts {
		slices.Sort(names)
		alerts[id] = slices.Compact(names)
	}
	return alerts, nil
}

// Reporting returns the external ids of the clusters that now send telemetry.
func (c *Client) Reporting(ctx context.Context, orgID string) (map[string]bool, error) {
	r, err := c.query(ctx, fmt.Sprintf(reportingQuery, orgID))
	if err != nil {
		return nil, fmt.Errorf("ask Telemeter which clusters of organization %q report: %w", orgID, err)
	}
	reporting := map[string]bool{}
	for _, row := range r.Data.Result {
		reporting[row.Metric.Cluster] = true
	}
	return reporting, nil
}

func (c *Client) query(ctx context.Context, promQL string) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for renewed := false; ; renewed = true {
		token, err := c.tokens.Token(ctx, 0)
		if err != nil {
			return reply{}, err
		}
		r, status, err := c.get(ctx, promQL, token)
		if status != http.StatusUnauthorized || renewed || !c.tokens.Reject(token) {
			return r, err
		}
	}
}

func (c *Client) get(ctx context.Context, promQL string, token oauth.Token) (reply, int, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.endpoint+"?query="+url.QueryEscape(promQL), nil)
	if err != nil {
		return reply{}, 0, errors.New("its address is not a valid URL")
	}
	req.Header.Set("Authorization", "Bearer "+token.Value)
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", c.userAgent)
	// A bare round trip follows no redirect, which would carry the token elsewhere.
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return reply{}, 0, fmt.Errorf("GET %s: %w", req.URL.Path, err)
	}
	defer func() { _ = resp.Body.Close() }()
	var r reply
	err = json.NewDecoder(http.MaxBytesReader(nil, resp.Body, maxReplyBytes)).Decode(&r)
	if fault := r.fault(resp.StatusCode, err); fault != "" {
		return reply{}, resp.StatusCode, fmt.Errorf("GET %s: answered %d: %s", req.URL.Path, resp.StatusCode, c.tokens.Scrub(fault, token))
	}
	return r, resp.StatusCode, nil
}

// fault says why the reply cannot be trusted, or nothing if it can.
func (r reply) fault(status int, decoding error) string {
	_, oversized := errors.AsType[*http.MaxBytesError](decoding)
	switch {
	case status != http.StatusOK:
		return cmp.Or(r.Error, http.StatusText(status), "no reason given")
	case oversized:
		return fmt.Sprintf("the reply is larger than %d MiB", maxReplyBytes>>20)
	case decoding != nil:
		return "unreadable reply: " + decoding.Error()
	case r.Status != "success":
		return cmp.Or(r.Error, "the query did not succeed")
	case r.Data.ResultType != "vector":
		return fmt.Sprintf("the result is of type %q, not a vector", r.Data.ResultType)
	case len(r.Warnings) > 0:
		// This is how Thanos reports a store that did not answer; its clusters would look healthy.
		return "the result may be partial: " + strings.Join(r.Warnings, "; ")
	}
	return ""
}
