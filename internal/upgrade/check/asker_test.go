package check

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/client/webhook"
	"drover/internal/data/secret"
	"drover/internal/lib/parallel"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

const signingKey = "s3cr3t-key"

// server answers in memory, and counts its requests.
type server struct {
	handle   http.HandlerFunc
	requests atomic.Int64
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests.Add(1)
	w := httptest.NewRecorder()
	s.handle(w, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func (s *server) asker() *Asker {
	env := map[string]string{"KEY": signingKey, "BLANK": " "}
	return NewAsker(Access{Transport: s, UserAgent: "drover/test", Secrets: secret.WithLocal(nil, func(name string) string { return env[name] })})
}

func saying(status int, body string) *server {
	return &server{handle: func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}}
}

func vector(values ...string) string {
	var series []string
	for i, v := range values {
		series = append(series, fmt.Sprintf(`{"metric":{"__name__":"errors","pod":"p%d"},"value":[1,%q]}`, i, v))
	}
	return `{"status":"success","data":{"resultType":"vector","result":[` + strings.Join(series, ",") + `]}}`
}

func queryCheck(query string) *brake.Check {
	return &brake.Check{Name: "errors", Key: query, When: brake.Before, Prometheus: &brake.Query{
		URL: "https://prom.test/t0ken/", Query: query, Min: new(0.0), Max: new(0.01), Token: brake.SecretRef{Env: "KEY"},
	}}
}

func hookCheck() *brake.Check {
	return &brake.Check{Name: "smoke", Key: "smoke", When: brake.Before, Webhook: &brake.Webhook{URL: "https://ci.test/t0ken?k=h1dden", Secret: brake.SecretRef{Env: "KEY"}}}
}

func questions(c *brake.Check, clusters int) (all []plan.Question) {
	for i := range clusters {
		m := &plan.Member{Version: version.MustParse("4.16.1")}
		m.ID, m.ExternalID, m.Name = fmt.Sprint("id", i), fmt.Sprint("uuid", i), fmt.Sprint("c", i)
		m.Policy.Sector, m.Traits.Provider = "stage", "ocm"
		all = append(all, plan.Question{Member: m, Check: c, Version: version.MustParse("4.16.2"), ID: fmt.Sprint("run", i)})
	}
	return all
}

func askOne(t *testing.T, s *server, c *brake.Check) plan.Answer {
	return s.asker().Ask(t.Context(), Place{Org: "shop", OrgID: "o1"}, questions(c, 1), true)[0]
}

func TestOnlySamplesWithinBoundsPass(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		result  plan.Result
		message string
	}{
		{200, vector("0.01"), plan.Pass, "the value is 0.01"},
		{200, vector("0.002", "0"), plan.Pass, "2 values lie from 0 to 0.002"},
		{200, `{"status":"success","data":{"resultType":"scalar","result":[1,"0"]}}`, plan.Pass, "the value is 0"},
		{200, vector("0", "0.25", "0.02"), plan.Fail, `0.25 is above max 0.01 for {pod="p1"}`},
		{200, vector("0.010000001"), plan.Fail, `0.010000001 is above max 0.01 for {pod="p0"}`},
		{200, vector("NaN", "-1"), plan.Fail, `-1 is below min 0 for {pod="p1"}`},
		{200, vector("+Inf"), plan.Fail, `+Inf is above max 0.01 for {pod="p0"}`},
		{200, vector("0", "NaN"), plan.Unanswered, `the value is NaN for {pod="p1"}`},
		{200, vector("NaN"), plan.Unanswered, `the value is NaN for {pod="p0"}`},
		{200, vector(), plan.Unanswered, `there is no data for e{c="c0",id="uuid0",v="4.16.2"}`},
		{200, `{"status":"success","warnings":["store down"]}`, plan.Unanswered, "query on prom.test: answered 200: the result may be partial: store down"},
		{403, `{"error":"` + signingKey + ` may not read /t0ken"}`, plan.Unanswered, "query on prom.test: answered 403: [redacted] may not read [redacted]"},
	} {
		got := askOne(t, saying(c.status, c.body), queryCheck(`e{c="$cluster",id="$clusterId",v="$version"}`))
		if want := (plan.Answer{Result: c.result, Message: c.message}); got != want {
			t.Errorf("%s: got %+v, want %+v", c.body, got, want)
		}
	}
}

func TestAnIdenticalQueryIsOneRequestForAllOrganizations(t *testing.T) {
	s := saying(200, vector("0.005"))
	a := s.asker()
	strict := queryCheck("errors")
	strict.Key, strict.Prometheus.Max = "strict", new(0.001)
	parallel.Each(4, []string{"a", "b", "c", "d"}, func(_ int, org string) {
		answers := a.Ask(t.Context(), Place{Org: org}, append(questions(queryCheck("errors"), 250), questions(strict, 1)...), false)
		if answers[249].Result != plan.Pass || answers[250].Result != plan.Fail {
			t.Errorf("got %+v", answers[249:])
		}
	})
	if n := s.requests.Load(); n != 1 {
		t.Errorf("%d requests, want 1", n)
	}
}

func TestAVeryLongPassAsksAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := saying(200, vector("0"))
		a := s.asker()
		for range 2 {
			a.Ask(t.Context(), Place{}, questions(queryCheck("errors"), 2), false)
			time.Sleep(freshFor)
		}
		if n := s.requests.Load(); n != 2 {
			t.Errorf("%d requests, want 2", n)
		}
	})
}

func TestADeadSourceCostsOneTimeoutAndStopsNoOtherCheck(t *testing.T) {
	for _, dead := range []*brake.Check{queryCheck(`heavy{c="$cluster"}`), hookCheck()} {
		synctest.Test(t, func(t *testing.T) {
			var hung atomic.Int64
			s := &server{handle: func(w http.ResponseWriter, r *http.Request) {
				if !strings.Contains(r.URL.RawQuery, "light") {
					hung.Add(1)
					<-r.Context().Done()
				}
				_, _ = io.WriteString(w, vector("0"))
			}}
			start := time.Now()
			answers := s.asker().Ask(t.Context(), Place{}, append(questions(dead, 1000), questions(queryCheck(`light{c="$cluster"}`), 20)...), true)
			if took := time.Since(start); took > requestTimeout || hung.Load() > 3*requestsAtOnce {
				t.Errorf("%s took %s and %d requests", dead.Name, took, hung.Load())
			}
			for i, a := range answers {
				if (a.Result == plan.Pass) != (i >= 1000) || a.Result == plan.Fail || strings.Contains(a.Message, "t0ken") {
					t.Fatalf("%s, answer %d: %+v", dead.Name, i, a)
				}
			}
		})
	}
}

func TestSlowChecksEndWellWithinTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{handle: func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(r.Context(), 7*time.Second)
			defer cancel()
			<-ctx.Done()
			_, _ = io.WriteString(w, `{"result":"pass"}`)
		}}
		a, start := s.asker(), time.Now()
		first := a.Ask(t.Context(), Place{Org: "a"}, questions(hookCheck(), 1000), true)
		second := a.Ask(t.Context(), Place{Org: "a", Addon: "logging"}, questions(hookCheck(), 1000), true)
		if took := time.Since(start); took != allowance || first[0].Result != plan.Pass || second[0].Message != errOutOfTime.Error() {
			t.Errorf("took %s; %+v, then %+v", took, first[0], second[0])
		}
		if other := a.Ask(t.Context(), Place{Org: "b"}, questions(hookCheck(), 1), true); other[0].Result != plan.Pass {
			t.Errorf("another organization got %+v", other[0])
		}
	})
}

func TestAWebhookGetsASignedRequest(t *testing.T) {
	s := &server{handle: func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		want := `{"id":"run0","check":"smoke","when":"before","provider":"ocm","org":"shop","orgId":"o1","cluster":"c0",` +
			`"clusterId":"uuid0","providerId":"id0","sector":"stage","from":"4.16.1","version":"4.16.2"}`
		if string(body) != want || r.Header.Get(webhook.DeliveryHeader) != "run0" || r.Header.Get(webhook.SignatureHeader) != webhook.Signature(signingKey, body) {
			t.Errorf("got %s with %v", body, r.Header)
		}
		_, _ = io.WriteString(w, `{"result":"pass"}`)
	}}
	if got := askOne(t, s, hookCheck()); got.Result != plan.Pass {
		t.Errorf("got %+v", got)
	}
	if got := s.asker().Ask(t.Context(), Place{}, questions(hookCheck(), 1), false); got[0] != (plan.Answer{}) || s.requests.Load() != 1 {
		t.Errorf("without webhooks: %+v, and %d requests in all", got, s.requests.Load())
	}
}

func TestAWebhookIsNotCalledWithoutItsSecret(t *testing.T) {
	for _, name := range []string{"BLANK", "UNSET"} {
		s, c := saying(200, `{"result":"pass"}`), hookCheck()
		c.Webhook.Secret.Env = name
		if got := askOne(t, s, c); got.Result != plan.Unanswered || !strings.Contains(got.Message, name) || s.requests.Load() != 0 {
			t.Errorf("%s: %+v after %d requests", name, got, s.requests.Load())
		}
	}
}

func TestAnythingButAVerdictIsNoAnswer(t *testing.T) {
	for _, s := range []*server{
		saying(200, ""), saying(200, "pass"), saying(200, "null"), saying(200, `{"result":"unknown"}`), saying(200, `{"result":true}`),
		saying(200, `{"result":"pass"} {"result":"fail"}`), saying(200, `{"result":"pass","message":"`+strings.Repeat("x", maxAnswerBytes)+`"}`),
		saying(302, `{"result":"pass"}`), saying(404, `{"result":"fail"}`),
	} {
		if got := askOne(t, s, hookCheck()); got.Result != plan.Unanswered || !strings.HasPrefix(got.Message, "webhook on ci.test: ") {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAVerdictKeepsOnlyPlainTextAndAWebLink(t *testing.T) {
	for _, c := range []struct{ message, link, wantMessage, wantLink string }{
		{"3 of 40 failed", "https://ci.test/jobs/7?tab=log", "3 of 40 failed", "https://ci.test/jobs/7?tab=log"},
		{"a\n\x1b[31mb", "javascript:alert(1)", "a [31mb", ""},
		{signingKey + " at /t0ken?k=h1dden", "https://ci.test/t0ken/7", "[redacted] at [redacted]?[redacted]", ""},
		{strings.Repeat("é", 600), "https://me:pw@ci.test/", strings.Repeat("é", 500) + "…", ""},
		{"", "https://ci.test/?key=" + signingKey, "", ""},
	} {
		body, _ := json.Marshal(plan.Answer{Result: plan.Fail, Message: c.message, URL: c.link})
		got := askOne(t, saying(200, "\ufeff"+string(body)), hookCheck())
		if want := (plan.Answer{Result: plan.Fail, Message: c.wantMessage, URL: c.wantLink}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
