package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"drover/internal/client/prometheus"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
)

// maxChecks is how many checks one rule may have.
const maxChecks = 100

type (
	secretRef = yaml11.Located[secret.Ref]
	bound     = yaml11.Located[float64]
)

type writtenApproval struct {
	For      text   `yaml:"for,required"`
	Count    number `yaml:"count"`
	Verified bool   `yaml:"verified"`
}

type writtenCheck struct {
	Name       text                           `yaml:"name,required"`
	When       text                           `yaml:"when,required"`
	For        duration                       `yaml:"for"`
	Timeout    duration                       `yaml:"timeout"`
	Prometheus yaml11.Located[writtenQuery]   `yaml:"prometheus"`
	Webhook    yaml11.Located[writtenWebhook] `yaml:"webhook"`
}

type writtenQuery struct {
	URL   text      `yaml:"url,required"`
	Query text      `yaml:"query,required"`
	Min   bound     `yaml:"min"`
	Max   bound     `yaml:"max"`
	Token secretRef `yaml:"token"`
}

type writtenWebhook struct {
	URL     text      `yaml:"url,required"`
	Secret  secretRef `yaml:"secret,required"`
	Timeout duration  `yaml:"timeout"`
}

func (p *parser) approvals(w yaml11.Located[writtenApproval]) brake.Approvals {
	if !w.Set {
		return brake.Approvals{}
	}
	count := cmp.Or(positive(p, "approval.count", w.Value.Count), 1)
	if p.choice("approval.for", w.Value.For, "minor", "any") {
		return brake.Approvals{Minor: count, Patch: count, Verified: w.Value.Verified}
	}
	return brake.Approvals{Minor: count, Verified: w.Value.Verified}
}

// preflight reads true, false, or the checks to skip while the others are on.
func (p *parser) preflight(node *yaml11.Node) (brake.Switch, []brake.PreflightCheck) {
	options := yaml11.Options{File: p.file, Strict: true}
	if node.IsNull() {
		return brake.Default, nil
	}
	if node.IsScalar() {
		on := false
		if yaml11.Decode(node, &on, options).Failed() {
			p.fail(problem.Pos{File: p.file, Line: node.Line}, "preflight is %q, and must be true, false or {skip: [NAME]}", node.Text)
		}
		if on {
			return brake.On, nil
		}
		return brake.Off, nil
	}

	var w struct {
		Skip []text `yaml:"skip,required"`
	}
	p.mistakes = append(p.mistakes, yaml11.Decode(node, &w, options)...)
	var known []string
	for _, name := range brake.PreflightChecks() {
		known = append(known, string(name))
	}
	var skipped []brake.PreflightCheck
	for _, item := range w.Skip {
		name := strings.TrimSpace(item.Value)
		if !slices.Contains(known, name) {
			p.fail(item.Pos, "there is no pre-flight check %q%s", name, problem.Hint(name, known))
		}
		skipped = append(skipped, brake.PreflightCheck(name))
	}
	return brake.On, skipped
}

func (p *parser) checks(written []yaml11.Located[writtenCheck]) (checks []*brake.Check) {
	if len(written) > maxChecks {
		p.fail(written[maxChecks].Pos, "a rule may have at most %d checks", maxChecks)
		return nil
	}
	for _, w := range written {
		c := p.check(w)
		if slices.ContainsFunc(checks, func(other *brake.Check) bool { return other.Name == c.Name && other.When == c.When }) {
			p.fail(w.Pos, "the rule has two checks named %q", c.Name)
		}
		checks = append(checks, c)
	}
	return checks
}

func (p *parser) check(located yaml11.Located[writtenCheck]) *brake.Check {
	w := located.Value
	c := &brake.Check{Name: strings.TrimSpace(w.Name.Value), When: brake.Before, For: notNegative(p, "for", w.For)}
	if p.choice("when", w.When, "before", "after") {
		c.When = brake.After
	}
	switch {
	case w.Name.Set && c.Name == "":
		p.fail(w.Name.Pos, "a check needs a name")
	case w.Prometheus.Set == w.Webhook.Set:
		p.fail(located.Pos, "check %s needs exactly one of prometheus and webhook", c.Name)
	case w.For.Set && w.When.Set && c.When == brake.Before:
		p.fail(w.For.Pos, "for goes with when: after; a check before an upgrade must pass when it is asked")
	case w.Webhook.Set:
		c.Webhook = p.webhook(w.Webhook.Value, w.Timeout)
	case w.Timeout.Set:
		p.fail(w.Timeout.Pos, "timeout goes with a webhook")
	default:
		c.Prometheus = p.query(w.Prometheus)
	}

	definition, _ := json.Marshal(c) // Only a bound that is no number can fail, and that is a mistake already.
	sum := sha256.Sum256(definition)
	c.Key, c.Source = hex.EncodeToString(sum[:8]), located.Pos.Where()
	return c
}

func (p *parser) query(located yaml11.Located[writtenQuery]) *brake.Query {
	w := located.Value
	q := &brake.Query{
		URL: p.address(w.URL), Query: strings.TrimSpace(w.Query.Value), Min: p.bound(w.Min), Max: p.bound(w.Max), Token: brake.SecretRef(p.secret("token", w.Token)),
	}
	switch {
	case w.Query.Set && q.Query == "":
		p.fail(w.Query.Pos, "the query is empty")
	case !w.Min.Set && !w.Max.Set:
		p.fail(located.Pos, "a query needs min, max or both, or it could never fail")
	case w.Min.Set && w.Max.Set && w.Min.Value > w.Max.Value:
		p.fail(w.Min.Pos, "min is above max, so the check could never pass")
	}
	if strings.ContainsAny(q.URL, "?#") {
		p.fail(w.URL.Pos, "url is the address of the server, and takes no ? or #")
	}
	if _, err := prometheus.Fill(q.Query, knownPlaceholder); err != nil {
		p.fail(w.Query.Pos, "in the query, %v", err)
	}
	return q
}

func knownPlaceholder(name string) (string, error) {
	if !slices.Contains([]string{"$cluster", "$clusterId", "$version"}, name) {
		return "", fmt.Errorf("%s is unknown: only $cluster, $clusterId and $version are filled in", name)
	}
	return "", nil
}

func (p *parser) bound(w bound) *float64 {
	if !w.Set {
		return nil
	}
	if math.IsNaN(w.Value) || math.IsInf(w.Value, 0) {
		p.fail(w.Pos, "min and max must be numbers; leave one out for no bound")
	}
	return &w.Value
}

// webhook takes the timeout from within it, or from beside it.
func (p *parser) webhook(w writtenWebhook, beside duration) *brake.Webhook {
	if w.Timeout.Set && beside.Set {
		p.fail(beside.Pos, "timeout is given twice")
	}
	timeout := cmp.Or(positive(p, "timeout", w.Timeout), positive(p, "timeout", beside), brake.DefaultCheckTimeout)
	return &brake.Webhook{URL: p.address(w.URL), Secret: brake.SecretRef(p.secret("secret", w.Secret)), Timeout: timeout}
}

// address does not quote what it refuses, since that may hold a password.
func (p *parser) address(w text) string {
	address := strings.TrimSpace(w.Value)
	u, err := url.Parse(address)
	switch {
	case !w.Set:
	case err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http":
		p.fail(w.Pos, "url needs an address that starts with https:// or http://")
	case u.User != nil:
		p.fail(w.Pos, "url must not hold a user or a password; refer to a secret")
	}
	return address
}

func (p *parser) secret(field string, w secretRef) secret.Ref {
	if err := w.Value.Check(); err != nil && w.Set {
		p.fail(w.Pos, "%s %v", field, err)
	}
	return w.Value
}
