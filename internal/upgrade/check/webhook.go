package check

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"drover/internal/client/outbound"
	"drover/internal/client/webhook"
	"drover/internal/data/secret"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

const (
	maxAnswerBytes = 64 << 10
	maxLinkBytes   = 2048
)

// Request is the body of a call to a webhook.
type Request struct {
	ID       string      `json:"id"`
	Check    string      `json:"check"`
	When     brake.Phase `json:"when"`
	Provider string      `json:"provider"`
	Org      string      `json:"org"`
	OrgID    string      `json:"orgId"`
	Addon    string      `json:"addon,omitempty"`
	Cluster  string      `json:"cluster"`
	// ClusterID is the id that the cluster reports itself by, and ProviderID the one that its provider knows it by.
	ClusterID  string `json:"clusterId"`
	ProviderID string `json:"providerId"`
	Sector     string `json:"sector,omitempty"`
	From       string `json:"from"`
	Version    string `json:"version"`
}

func newRequest(at Place, q plan.Question) Request {
	m := q.Member
	from := m.Version
	if proof := m.Memory.Proof; q.Check.When == brake.After && proof != nil {
		from = proof.Proven
	}
	return Request{
		ID: q.ID, Check: q.Check.Name, When: q.Check.When, Provider: m.Traits.Provider, Org: at.Org, OrgID: at.OrgID, Addon: at.Addon,
		Cluster: m.Name, ClusterID: clusterID(m), ProviderID: m.ID, Sector: m.Policy.Sector, From: from.String(), Version: q.Version.String(),
	}
}

func (a *Asker) askWebhook(ctx context.Context, at Place, q plan.Question) (plan.Answer, error) {
	c := q.Check.Webhook
	target, err := url.Parse(c.URL)
	if err != nil {
		return plan.Answer{}, errors.New("its address is not a valid URL")
	}
	key, err := a.secret(ctx, secret.Ref(c.Secret))
	if err != nil {
		return plan.Answer{}, err
	}
	body, err := json.Marshal(newRequest(at, q))
	if err != nil {
		return plan.Answer{}, err
	}
	cfg := webhook.Config{URL: c.URL, Secret: key, UserAgent: cmp.Or(a.access.UserAgent, "drover"), Transport: a.access.Transport}
	reply, err := call(ctx, a.source(q.Check.Key), func(ctx context.Context) ([]byte, error) { return webhook.Call(ctx, cfg, q.ID, body, maxAnswerBytes) })
	if err != nil {
		return plan.Answer{}, errors.New(outbound.Quote(err.Error(), append(hidden(target), key)...))
	}
	return verdictIn(reply, target, key)
}

// verdictIn keeps out of the answer what a receiver may echo of its address or its secret.
func verdictIn(reply []byte, target *url.URL, key string) (plan.Answer, error) {
	var answer plan.Answer
	err := json.Unmarshal(bytes.TrimPrefix(reply, []byte("\ufeff")), &answer)
	if err != nil || !slices.Contains([]plan.Result{plan.Pass, plan.Fail, plan.Pending}, answer.Result) {
		return plan.Answer{}, fmt.Errorf(`webhook on %s: the answer must be JSON with a "result" of "pass", "fail" or "pending", and text in any "message" and "url"`, target.Host)
	}
	answer.Message = outbound.Quote(answer.Message, append([]string{key}, hidden(target)...)...)

	reveals := func(part string) bool { return part != "" && strings.Contains(answer.URL, part) }
	revealsPath := len(target.Path) > 1 && reveals(target.Host+target.EscapedPath())
	if !isLink(answer.URL) || reveals(key) || reveals(target.RawQuery) || revealsPath {
		answer.URL = ""
	}
	return answer, nil
}

func isLink(text string) bool {
	u, err := url.Parse(text)
	unfit := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	return err == nil && outbound.IsWeb(u) && u.User == nil && len(text) <= maxLinkBytes && !strings.ContainsFunc(text, unfit)
}
