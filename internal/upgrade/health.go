package upgrade

import (
	"context"
	"errors"
	"fmt"

	"drover/internal/oauth"
	"drover/internal/ocm/identity"
	"drover/internal/prometheus"
	"drover/internal/upgrade/plan"
)

func (o *orgPass) telemeter(ctx context.Context) (*prometheus.Client, error) {
	source := o.Org.Env.Telemeter
	var credentials oauth.Credentials
	var err error
	switch {
	case source == nil:
		err = errors.New("a rule needs Telemeter, and environment " + o.Org.Env.Name + " has none")
	case source.Login != nil:
		credentials, err = identity.Login(*source.Login).Credentials(ctx, o.Secrets)
	case source.Token != nil:
		credentials.AccessToken, err = o.Secrets.Read(ctx, *source.Token)
	}
	if err != nil {
		return nil, err
	}
	shared := o.Clients.Template()
	return prometheus.New(prometheus.Config{
		BaseURL: source.BaseURL, QueryPath: source.QueryPath, Credentials: credentials,
		UserAgent: shared.UserAgent, Now: shared.Now, Transport: shared.Transport,
	}), nil
}

func (o *orgPass) alerts(ctx context.Context) plan.Fact[map[string][]string] {
	checked := o.Org.Health.Checked && o.Org.Env.Telemeter != nil
	if !checked && !o.Book.AsksHealth(o.Subject()) || o.Org.Health.Problems.Failed() {
		return plan.Fact[map[string][]string]{Failure: o.Org.Health.Problems.Errors().Text()}
	}
	client, err := o.telemeter(ctx)
	if err != nil {
		return plan.Fact[map[string][]string]{Failure: err.Error()}
	}
	return plan.FactOf(client.Alerts(ctx, o.Org.ID))
}

// noteHealth reports a health source that could not be used.
func (o *orgPass) noteHealth() {
	o.Problems = append(o.Problems, o.Org.Health.Problems...)
	if !o.Alerts.Failed() || o.Org.Health.Problems.Failed() {
		return
	}
	p := o.failure(fmt.Errorf("read cluster health: %s", o.Alerts.Failure))
	p.Warning = !o.Org.Health.Enforced && !o.Book.AsksHealth(o.Subject())
	if o.Org.Health.Enforced {
		p.Message += "; no cluster earns soak in this pass"
	}
	o.Problems = append(o.Problems, p)
}

func (o *orgPass) readReporting(ctx context.Context) {
	client, err := o.telemeter(ctx)
	if err != nil {
		o.reporting.Failure = err.Error()
	} else {
		o.reporting = plan.FactOf(client.Reporting(ctx, o.Org.ID))
	}
	if o.reporting.Failed() {
		o.Problems = append(o.Problems, o.failure(fmt.Errorf("%s; no cluster gives evidence of soak in this pass", o.reporting.Failure)))
	}
}

// readHealth gives each member its alerts and, where a rule asks, whether it sends telemetry.
func (r *rolloutPass) readHealth(ctx context.Context) {
	o := r.org
	if r.Watch.RequireTelemetry && len(r.Members) > 0 && !r.OnlyBrakes && !o.reporting.Asked() {
		o.readReporting(ctx)
	}
	for _, m := range r.Members {
		id := o.Clusters[m.ID].ExternalID
		m.Alerts, m.Reporting = entryOf(o.Alerts, id), entryOf(o.reporting, id)
		switch {
		case !o.Org.Health.Enforced:
		case m.Alerts.Read():
			m.Unhealthy = m.Alerts.Value
		default:
			m.Unhealthy = []string{"its health could not be read"}
		}
	}
}

func entryOf[T any](all plan.Fact[map[string]T], id string) plan.Fact[T] {
	if !all.Read() {
		return plan.Fact[T]{Failure: all.Failure}
	}
	return plan.Known(all.Value[id])
}
