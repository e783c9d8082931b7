package prometheus

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"drover/internal/client/oauth"
	"drover/internal/sim/testenv"
)

func newClient(t *testing.T, query http.HandlerFunc) *Client {
	var logins atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/query", query)
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"access_token":"token-%d"}`, logins.Add(1))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return New(Config{BaseURL: server.URL + "/", QueryPath: "/api/v1/query", Credentials: oauth.Credentials{
		TokenURL: server.URL + "/token", ClientID: "robot", ClientSecret: "hunter2",
	}})
}

func TestAlertsAreGroupedByClusterAfterOneRenewal(t *testing.T) {
	c := newClient(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token-2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if query := r.FormValue("query"); !strings.HasSuffix(query, `{organization="o\"}\\"})`) {
			t.Errorf("query %s", query)
		}
		fmt.Fprint(w, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"_id":"a","alertname":"Z"},"value":[0,"1"]},
			{"metric":{"_id":"a","alertname":"Y"},"value":[0,"1"]},{"metric":{"_id":"a","alertname":"Z"},"value":[0,"1"]},{"metric":{"_id":"b","alertname":"X"},"value":[0,"1"]}]}}`)
	})
	got, err := c.Alerts(t.Context(), `o"}\`)
	if want := (map[string][]string{"a": {"Y", "Z"}, "b": {"X"}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDoubtfulReplyIsNeverHealthy(t *testing.T) {
	for _, body := range []string{
		``, `<html>`, `{}`, `{"status":"error","error":"bad token-1"}`,
		`{"status":"success","data":{"resultType":"matrix","result":[]}}`,
		`{"status":"success","data":{"resultType":"scalar","result":[0,"1"]}}`,
		`{"status":"success","data":{"resultType":"vector"}}`,
		`{"status":"success","data":{"resultType":"vector","result":[{"metric":{"_id":"a"},"value":[0,"many"]}]}}`,
		`{"status":"success","warnings":["store down"],"data":{"resultType":"vector","result":[]}}`,
	} {
		c := newClient(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		if got, err := c.Alerts(t.Context(), "org"); err == nil || strings.Contains(err.Error(), "token-1") {
			t.Errorf("%s: got %v, %v", body, got, err)
		}
	}
}

func TestOversizedReplyNamesTheLimit(t *testing.T) {
	c := newClient(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":"success","padding":"%s"}`, strings.Repeat("x", maxReplyBytes))
	})
	if _, err := c.Alerts(t.Context(), "org"); err == nil || !strings.Contains(err.Error(), "larger than 32 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestEmptyTokenIsNeverHealthy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status":"success","data":{"resultType":"vector","result":[]}}`)
	}))
	defer server.Close()
	if got, err := New(Config{BaseURL: server.URL}).Alerts(t.Context(), "org"); err == nil {
		t.Errorf("got %v", got)
	}
}

func TestQueriesOfARealPrometheusWithoutCredentials(t *testing.T) {
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	process := testenv.Start(t, "prometheus", nil, "--config.file="+os.DevNull, "--storage.tsdb.path="+t.TempDir(), "--web.listen-address="+address)
	process.WaitFor(t, func() bool { return strings.Contains(process.Output(), "ready to receive") })
	c := New(Config{BaseURL: "http://" + address})
	for query, want := range map[string]string{
		`label_replace(vector(0.5), "job", "a&b", "", "")`: "[{map[job:a&b] 0.5}]",
		`1 + 2`:     "[{map[] 3}]",
		`0 / 0`:     "[{map[] NaN}]",
		`-1 / 0`:    "[{map[] -Inf}]",
		`no_series`: "[] <nil>",
		`up[5m]`:    `of type "matrix"`,
		`sum(`:      "answered 400: invalid parameter",
	} {
		if got := fmt.Sprint(c.Query(t.Context(), query)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}
