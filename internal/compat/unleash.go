package compat

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"drover/internal/daemon"
	"drover/internal/outbound"
	"drover/internal/problem"
)

const maxFeatures = 16 << 20

// killSwitch is the Unleash toggle of an integration. It keeps the last answer through an outage.
type killSwitch struct {
	client           *http.Client
	url, token, name string
	off              bool
	outage           daemon.Lasting
}

type feature struct {
	Name       string     `json:"name"`
	Enabled    bool       `json:"enabled"`
	Strategies []strategy `json:"strategies"`
}

type strategy struct {
	Name       string `json:"name"`
	Parameters struct {
		Rollout json.RawMessage `json:"rollout"`
	} `json:"parameters"`
	Constraints []constraint `json:"constraints"`
}

type constraint struct {
	Context  string   `json:"contextName"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
	Inverted bool     `json:"inverted"`
}

func newKillSwitch(h Host, name string) killSwitch {
	return killSwitch{client: h.client(), url: h.Getenv("UNLEASH_API_URL"), token: h.Getenv("UNLEASH_CLIENT_ACCESS_TOKEN"), name: name}
}

func (k *killSwitch) enabled(ctx context.Context, log *slog.Logger) bool {
	if k.url == "" || k.token == "" {
		return true
	}
	features, err := k.features(ctx)
	if err != nil {
		k.outage.Update(log, problem.List{problem.Warn(problem.Pos{}, "Unleash", "its last answer stands, if there is one: %v", err)})
		return !k.off
	}
	k.outage.Update(log, nil)
	k.off = slices.ContainsFunc(features, func(f feature) bool { return f.Name == k.name && !f.on() })
	return !k.off
}

func (k *killSwitch) features(ctx context.Context) ([]feature, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(k.url, "/")+"/client/features", nil)
	if err != nil {
		return nil, errors.New("UNLEASH_API_URL is not a URL")
	}
	request.Header.Set("Authorization", strings.TrimSpace(k.token))
	request.Header.Set("UNLEASH-APPNAME", Reconcile)
	body, err := outbound.Read(k.client, request, maxFeatures)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Features []feature `json:"features"`
	}
	if json.Unmarshal(body, &reply) != nil || reply.Features == nil {
		return nil, errors.New("the answer is no list of features")
	}
	return reply.Features, nil
}

func (f feature) on() bool {
	return f.Enabled && (len(f.Strategies) == 0 || slices.ContainsFunc(f.Strategies, strategy.on))
}

// on is asked without a cluster or a user. What would be left to chance counts as off.
func (s strategy) on() bool {
	whole := s.Name == "flexibleRollout" && strings.Trim(string(s.Parameters.Rollout), `"`) == "100"
	return (whole || s.Name == "default" || s.Name == "disableCluster") && !slices.ContainsFunc(s.Constraints, func(c constraint) bool { return !c.holds() })
}

func (c constraint) holds() bool {
	value, known := map[string]string{"appName": Reconcile, "environment": "default"}[c.Context]
	listed := known && slices.Contains(c.Values, value)
	return c.Operator == "IN" && listed != c.Inverted || c.Operator == "NOT_IN" && listed == c.Inverted
}
