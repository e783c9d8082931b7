package compat

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"drover/internal/client/outbound"
	"drover/internal/lib/problem"
	"drover/internal/runtime/daemon"
)

const maxFeatures = 16 << 20

// killSwitch is the Unleash toggle of an integration. It keeps the last answer through an outage.
type killSwitch struct {
	client           *http.Client
	url, token, name string
	off              bool
	outage           daemon.Lasting
}

func newKillSwitch(h Host, name string) killSwitch {
	return killSwitch{client: h.client(), url: h.Getenv("UNLEASH_API_URL"), token: h.Getenv("UNLEASH_CLIENT_ACCESS_TOKEN"), name: name}
}

func (k *killSwitch) enabled(ctx context.Context, log *slog.Logger) bool {
	if k.url == "" || k.token == "" {
		return true
	}
	all, err := k.fetch(ctx)
	if err != nil {
		k.outage.Update(log, problem.List{problem.Warn(problem.Pos{}, "Unleash", "its last answer stands, if there is one: %v", err)})
		return !k.off
	}
	k.outage.Update(log, nil)
	toggle, known := all.named(k.name)
	k.off = known && !all.on(toggle)
	return !k.off
}

func (k *killSwitch) fetch(ctx context.Context) (features, error) {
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
		Features features `json:"features"`
	}
	if json.Unmarshal(body, &reply) != nil || reply.Features == nil {
		return nil, errors.New("the answer is no list of features")
	}
	return reply.Features, nil
}
