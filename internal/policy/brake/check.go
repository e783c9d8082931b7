package brake

import (
	"time"
)

// DefaultCheckTimeout is how long a webhook may answer that it is pending.
const DefaultCheckTimeout = 6 * time.Hour

// Phase is when a check is asked.
type Phase string

// The phases of a check.
const (
	Before Phase = "before"
	After  Phase = "after"
)

// Check is evidence of the team's own that an upgrade may start, or has gone well. It has either Prometheus or Webhook.
type Check struct {
	Name string
	// Key changes with what the check asks, and not with where it is written.
	Key  string
	When Phase
	// For is how long a check after an upgrade must pass without a break.
	For        time.Duration
	Prometheus *Query
	Webhook    *Webhook
	// Source is its file and line.
	Source string
}

// Secret returns the check's token or signing key, which is zero if it has none.
func (c *Check) Secret() SecretRef {
	if c.Webhook != nil {
		return c.Webhook.Secret
	}
	return c.Prometheus.Token
}

// Query is an instant query whose samples must all lie within bounds.
type Query struct {
	URL, Query string
	// Min and Max are inclusive. One of them may be nil.
	Min, Max *float64
	// Token is zero for a server that needs none.
	Token SecretRef
}

// Webhook is a service that is asked for a verdict.
type Webhook struct {
	URL     string
	Secret  SecretRef
	Timeout time.Duration
}

// PreflightCheck is one of the things that are looked at before an upgrade starts.
type PreflightCheck string

// The pre-flight checks. Each provider has some of them.
const (
	PreflightAlerts         PreflightCheck = "alerts"
	PreflightBudgets        PreflightCheck = "disruption-budgets"
	PreflightLimitedSupport PreflightCheck = "limited-support"
	PreflightNodes          PreflightCheck = "nodes"
	PreflightOperators      PreflightCheck = "operators"
	PreflightPools          PreflightCheck = "pools"
	PreflightRemovedAPIs    PreflightCheck = "removed-apis"
)

// PreflightChecks returns them all, by name.
func PreflightChecks() []PreflightCheck {
	return []PreflightCheck{
		PreflightAlerts, PreflightBudgets, PreflightLimitedSupport, PreflightNodes, PreflightOperators, PreflightPools, PreflightRemovedAPIs,
	}
}

// SecretRef says where a secret is kept. It converts to secret.Ref, whose package does I/O.
type SecretRef struct {
	Path, Env, File, Field string
	Version                int
	Format                 string
}
