package ocm

import (
	"context"
	"errors"
	"slices"

	"drover/internal/client/oauth"
	"drover/internal/client/prometheus"
	"drover/internal/lib/problem"
	"drover/internal/upgrade/plan"
)

func (o *Org) telemeter(ctx context.Context) (*prometheus.Client, error) {
	source := o.Org.Env.Telemeter
	var credentials oauth.Credentials
	var err error
	switch {
	case source == nil:
		err = errors.New("a rule needs Telemeter, and environment " + o.Org.Env.Name + " has none")
	case source.Login != nil:
		credentials, err = source.Login.Credentials(ctx, o.access.Secrets)
	case source.Token != nil:
		credentials.AccessToken, err = o.access.Secrets.Read(ctx, *source.Token)
	}
	if err != nil {
		return nil, err
	}
	shared := o.access.Clients.Template()
	return prometheus.New(prometheus.Config{
		BaseURL: source.BaseURL, QueryPath: source.QueryPath, Credentials: credentials,
		UserAgent: shared.UserAgent, Now: shared.Now, Transport: shared.Transport,
	}), nil
}

func (o *Org) readAlerts(ctx context.Context) plan.Fact[map[string][]string] {
	checked := o.Org.Health.Checked && o.Org.Env.Telemeter != nil
	if !checked && !o.Health || o.Org.Health.Problems.Failed() {
		return plan.Fact[map[string][]string]{Failure: o.Org.Health.Problems.Errors().Text()}
	}
	client, err := o.telemeter(ctx)
	if err != nil {
		return plan.Fact[map[string][]string]{Failure: err.Error()}
	}
	return plan.FactOf(client.Alerts(ctx, o.Org.ID))
}

// HealthProblems reports a health source that could not be used.
func (o *Org) HealthProblems() problem.List {
	health := o.Org.Health
	if !o.alerts.Failed() || health.Problems.Failed() {
		return health.Problems
	}
	p := o.Org.Problem("read cluster health: %s", o.alerts.Failure)
	p.Warning = !health.Enforced && !o.Health
	if health.Enforced {
		p.Message += "; no cluster earns soak in this pass"
	}
	return append(slices.Clip(health.Problems), p)
}

// giveHealth gives a member its alerts.
func (o *Org) giveHealth(m *plan.Member) {
	m.Alerts.Failure = o.alerts.Failure
	if o.alerts.Read() {
		m.Alerts = plan.Known(o.alerts.Value[m.ExternalID])
	}
	switch {
	case !o.Org.Health.Enforced:
	case m.Alerts.Read():
		m.Unhealthy = m.Alerts.Value
	default:
		m.Unhealthy = []string{"its health could not be read"}
	}
}

// ReadReporting tells whether a member sends telemetry.
func (o *Org) ReadReporting(ctx context.Context, m *plan.Member) plan.Fact[bool] {
	reporting, err := o.reporting.Get(ctx, struct{}{}, func() (map[string]bool, error) {
		client, err := o.telemeter(ctx)
		if err != nil {
			return nil, err
		}
		return client.Reporting(ctx, o.Org.ID)
	})
	return plan.FactOf(reporting[m.ExternalID], err)
}
