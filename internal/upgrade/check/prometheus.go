package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"drover/internal/client/oauth"
	"drover/internal/client/outbound"
	"drover/internal/client/prometheus"
	"drover/internal/data/secret"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

// queryKey is what makes two questions one request. Their bounds may differ.
type queryKey struct {
	url, query string
	token      secret.Ref
	round      int
}

func (a *Asker) askPrometheus(ctx context.Context, _ Place, q plan.Question) (plan.Answer, error) {
	c := q.Check.Prometheus
	values := map[string]string{"$cluster": q.Member.Name, "$clusterId": clusterID(q.Member), "$version": q.Version.String()}
	query, err := prometheus.Fill(c.Query, func(name string) (string, error) {
		if values[name] == "" {
			// An empty value would match every series that lacks the label.
			return "", fmt.Errorf("%s is not known for this cluster", name)
		}
		return values[name], nil
	})
	if err != nil {
		return plan.Answer{}, err
	}
	key := queryKey{strings.TrimSuffix(strings.TrimRight(c.URL, "/"), "/api/v1/query"), query, secret.Ref(c.Token), a.round()}
	samples, err := a.samples.Get(ctx, key, func() ([]prometheus.Sample, error) { return a.query(ctx, a.source(q.Check.Key), key) })
	if err != nil {
		return plan.Answer{}, err
	}
	return judge(samples, c, query), nil
}

// clusterID is the id that the cluster reports itself by, and so the one in its metrics.
func clusterID(m *plan.Member) string { return cmp.Or(m.ExternalID, m.ID) }

func (a *Asker) query(ctx context.Context, from *source, key queryKey) (samples []prometheus.Sample, err error) {
	token := ""
	if key.token != (secret.Ref{}) {
		token, err = a.secret(ctx, key.token)
	}
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(key.url)
	if err != nil {
		return nil, errors.New("its address is not a valid URL")
	}
	client := prometheus.New(prometheus.Config{
		BaseURL: key.url, Credentials: oauth.Credentials{AccessToken: strings.TrimSpace(token)},
		UserAgent: a.access.UserAgent, Now: a.access.Now, Transport: a.access.Transport,
	})
	samples, err = call(ctx, from, func(ctx context.Context) ([]prometheus.Sample, error) { return client.Query(ctx, key.query) })
	if err != nil {
		reason := strings.TrimPrefix(err.Error(), "GET "+server.Path+"/api/v1/query: ")
		return nil, fmt.Errorf("query on %s: %s", server.Host, outbound.Quote(reason, hidden(server)...))
	}
	return samples, nil
}

// hidden returns the parts of an address that may be a secret.
func hidden(u *url.URL) []string {
	if strings.Trim(u.Path, "/") == "" {
		return []string{u.RawQuery}
	}
	return []string{u.EscapedPath(), u.Path, u.RawQuery}
}

// judge passes samples that are all within bounds. One that is not fails the check even beside a NaN.
func judge(samples []prometheus.Sample, c *brake.Query, query string) plan.Answer {
	if len(samples) == 0 {
		return plan.Answer{Result: plan.Unanswered, Message: outbound.Quote("there is no data for " + query)}
	}
	// NaN sorts first. Labels break ties, so that the message stays the same from pass to pass.
	samples = slices.SortedFunc(slices.Values(samples), func(a, b prometheus.Sample) int {
		if order := cmp.Compare(a.Value, b.Value); order != 0 {
			return order
		}
		return cmp.Compare(labels(a), labels(b))
	})
	numbers := slices.DeleteFunc(slices.Clone(samples), func(s prometheus.Sample) bool { return math.IsNaN(s.Value) })
	if len(numbers) > 0 {
		lowest, highest := numbers[0], numbers[len(numbers)-1]
		switch {
		case c.Max != nil && highest.Value > *c.Max:
			return outOfBounds(highest, "above max", *c.Max)
		case c.Min != nil && lowest.Value < *c.Min:
			return outOfBounds(lowest, "below min", *c.Min)
		case len(samples) == 1:
			return plan.Answer{Result: plan.Pass, Message: "the value is " + number(lowest.Value)}
		case len(numbers) == len(samples):
			return plan.Answer{Result: plan.Pass, Message: fmt.Sprintf("%d values lie from %s to %s", len(samples), number(lowest.Value), number(highest.Value))}
		}
	}
	return plan.Answer{Result: plan.Unanswered, Message: outbound.Quote("the value is NaN" + labels(samples[0]))}
}

func outOfBounds(s prometheus.Sample, side string, bound float64) plan.Answer {
	value := number(s.Value)
	if value == number(bound) {
		value = strconv.FormatFloat(s.Value, 'g', -1, 64)
	}
	return plan.Answer{Result: plan.Fail, Message: outbound.Quote(fmt.Sprintf("%s is %s %v%s", value, side, bound, labels(s)))}
}

func number(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) }

// labels names a sample's series as the end of a sentence.
func labels(s prometheus.Sample) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(s.Labels)) {
		if name != "__name__" {
			pairs = append(pairs, fmt.Sprintf("%s=%q", name, s.Labels[name]))
		}
	}
	if len(pairs) == 0 {
		return ""
	}
	return " for {" + strings.Join(pairs, ", ") + "}"
}
