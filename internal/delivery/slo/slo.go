// Package slo measures the objectives of a target's SLO documents, which hold its config changes and its promotions.
package slo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/client/prometheus"
	"drover/internal/data/secret"
	"drover/internal/delivery/saas"
	"drover/internal/lib/jinja"
	"drover/internal/lib/memo"
	"drover/internal/lib/parallel"
	"drover/internal/policy/brake"
)

const (
	timeout    = 30 * time.Second
	sideBySide = 4
)

// Gate is one pass's view of the objectives. It asks each query once, and is safe for concurrent use.
type Gate struct {
	secrets   secret.Reader
	userAgent string
	clients   memo.Map[access, *prometheus.Client]
	values    memo.Map[query, float64]
}

// access is a Prometheus, and the secrets to log in with.
type access struct {
	address                   string
	token, username, password secret.Ref
}

type query struct {
	access
	text string
}

// New returns a gate that has measured nothing yet.
func New(secrets secret.Reader, userAgent string) *Gate {
	return &Gate{secrets: secrets, userAgent: userAgent}
}

// ForConfig measures the entries for the target's own namespace.
func (g *Gate) ForConfig(ctx context.Context, t *saas.Target) ([]brake.Breach, error) {
	return g.measure(ctx, t, t.Ref, func(entry saas.SLONamespace) bool { return entry.Concerns(t) })
}

// ForPromotion measures every entry of the target's documents, so that a breach on stage holds production.
func (g *Gate) ForPromotion(ctx context.Context, t *saas.Target, commit string) ([]brake.Breach, error) {
	return g.measure(ctx, t, commit, func(saas.SLONamespace) bool { return true })
}

// measurement is one objective in one namespace.
type measurement struct {
	document  string
	objective saas.SLO
	entry     saas.SLONamespace
	value     float64
	err       error
}

// measure fails if any value is unknown. A hotfix is not measured.
func (g *Gate) measure(ctx context.Context, t *saas.Target, ref string, counts func(saas.SLONamespace) bool) ([]brake.Breach, error) {
	if len(t.SLOs) == 0 || slices.Contains(t.Versions().HotfixVersions, ref) {
		return nil, nil
	}
	var all []*measurement
	for _, document := range t.SLOs {
		for _, entry := range document.Namespaces {
			if !counts(entry) {
				continue
			}
			for _, objective := range document.SLOs {
				all = append(all, &measurement{document: document.Name, objective: objective, entry: entry})
			}
		}
	}
	parallel.Each(sideBySide, all, func(_ int, m *measurement) {
		m.value, m.err = g.value(ctx, m.entry, m.objective)
	})
	var breaches []brake.Breach
	for _, m := range all {
		namespace := m.entry.Namespace
		if m.err != nil {
			return nil, fmt.Errorf("SLO %s of %s cannot be measured in %s/%s: %w", m.objective.Name, m.document, namespace.Cluster.Name, namespace.Name, m.err)
		}
		if m.value < m.objective.Target {
			breaches = append(breaches, brake.Breach{
				Document: m.document, SLO: m.objective.Name, Cluster: namespace.Cluster.Name, Namespace: namespace.Name,
				Value: m.value, Target: m.objective.Target,
			})
		}
	}
	return breaches, nil
}

func (g *Gate) value(ctx context.Context, entry saas.SLONamespace, objective saas.SLO) (float64, error) {
	text, err := jinja.Render("expr", objective.Expr, map[string]any{"window": objective.Parameters.Window}, jinja.Options{})
	if err != nil {
		return 0, err
	}
	if strings.TrimSpace(text) == "" {
		return 0, errors.New("it has no expr")
	}
	server, err := accessOf(entry)
	if err != nil {
		return 0, err
	}
	return g.values.Get(ctx, query{server, text}, func() (float64, error) {
		client, err := g.clients.Get(ctx, server, func() (*prometheus.Client, error) { return g.connect(ctx, server) })
		if err != nil {
			return 0, err
		}
		return lowest(ctx, client, text)
	})
}

func accessOf(entry saas.SLONamespace) (access, error) {
	own, cluster := entry.PrometheusAccess, entry.Namespace.Cluster
	switch {
	case own != nil && own.Username != nil && own.Password != nil:
		return access{address: own.URL, username: own.Username.Ref(), password: own.Password.Ref()}, nil
	case own != nil:
		return access{address: own.URL}, nil
	case cluster.PrometheusURL == "" || cluster.Token == nil:
		return access{}, fmt.Errorf("cluster %s needs a prometheusUrl and an automationToken, or the entry a prometheusAccess", cluster.Name)
	}
	return access{address: cluster.PrometheusURL, token: cluster.Token.Ref()}, nil
}

func (g *Gate) connect(ctx context.Context, server access) (*prometheus.Client, error) {
	var errs [3]error
	cfg := prometheus.Config{BaseURL: server.address, UserAgent: g.userAgent}
	cfg.Credentials.AccessToken, errs[0] = g.secret(ctx, server.token)
	cfg.Username, errs[1] = g.secret(ctx, server.username)
	cfg.Password, errs[2] = g.secret(ctx, server.password)
	return prometheus.New(cfg), errors.Join(errs[:]...)
}

func (g *Gate) secret(ctx context.Context, ref secret.Ref) (string, error) {
	if ref == (secret.Ref{}) {
		return "", nil
	}
	value, err := g.secrets.Read(ctx, ref)
	value = strings.TrimSpace(value)
	if err == nil && value == "" {
		return "", fmt.Errorf("field %s of secret %s is empty", ref.Field, ref.Path)
	}
	return value, err
}

// lowest lets the worst series decide.
func lowest(ctx context.Context, client *prometheus.Client, text string) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	samples, err := outbound.Retry(ctx, func() ([]prometheus.Sample, error) {
		samples, err := client.Query(ctx, text)
		if answer, ok := errors.AsType[*prometheus.AnswerError](err); ok && answer.Status < http.StatusInternalServerError {
			err = outbound.Permanent(err)
		}
		return samples, err
	})
	if err != nil {
		return 0, err
	}
	if len(samples) == 0 {
		return 0, errors.New("its query gives no data")
	}
	value := math.Inf(1)
	for _, sample := range samples {
		switch {
		case sample.Labels == nil:
			return 0, errors.New("its query gives a scalar, not a vector")
		case math.IsNaN(sample.Value) || math.IsInf(sample.Value, 0):
			return 0, fmt.Errorf("its query gives %v", sample.Value)
		}
		value = min(value, sample.Value)
	}
	return value, nil
}
