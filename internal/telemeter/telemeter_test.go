package telemeter

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"drover/internal/oauth"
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
		fmt.Fprint(w, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"_id":"a","alertname":"Z"}},
			{"metric":{"_id":"a","alertname":"Y"}},{"metric":{"_id":"a","alertname":"Z"}},{"metric":{"_id":"b","alertname":"X"}}]}}`)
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
