package ocmsim

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

const testFleet = `
start: 2027-01-04
accounts:
- {clientId: sre, clientSecret: s, accessToken: sre, refreshToken: offline, organization: org-a}
- {clientId: env, accessToken: env, read: [org-a]}
organizations:
- name: a
  labels: {o: p}
  clusters:
  - {name: c, version: 4.20.1, sts: true, channel: stable-4.21, labels: {k: v}, externalLabels: {e: f}, addons: [{id: x, version: 1.0.0}]}
  - {name: h, version: 4.20.1, hosted: true, channel: stable-4.21, nodePools: [{id: w}, {id: old, version: 4.18.1}]}
  - {name: asleep, version: 4.20.1, state: hibernating, silent: true}
  - {name: busy, version: 4.20.1, alerts: [Down], agreements: [gate-ocp-4.21], policies: [{id: p, version: 4.20.2, state: started}]}
  - {name: hb, version: 4.20.2, hosted: true, nodePools: [{id: w, version: 4.20.1}], policies: [{id: p, version: 4.20.3, cve: true}]}
  - {name: many, count: 20, version: 4.20.1}
- {name: b, clusters: [{name: foreign, version: 4.20.1}]}
releases: [{version: 4.20.2}, {version: 4.21.0}, {version: 4.20.3, at: 2027-01-05}]
gates: [{minor: "4.20"}, {minor: "4.21"}, {minor: "4.21", label: x/wif, condition: "gcp.wif != ''"}]
addons: [{id: x, version: 1.1.0}]
`

const (
	classic = cm + "/clusters/id-c"
	hosted  = cm + "/clusters/id-h"
	busy    = cm + "/clusters/id-busy"
)

type harness struct {
	*Sim
	t *testing.T
}

func newHarness(t *testing.T, more string) harness {
	t.Helper()
	f, err := ParseFleet("fleet.yml", []byte(testFleet+more))
	must(t, err)
	s, err := New(f)
	must(t, err)
	return harness{s, t}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// as sends "METHOD path body" with a token, and checks the status and that the reply has each text.
func (w harness) as(token, request string, status int, texts ...string) string {
	w.t.Helper()
	parts := strings.SplitN(request+" ", " ", 3)
	body := strings.TrimSpace(parts[2])
	r, err := http.NewRequest(parts[0], "http://127.0.0.1"+parts[1], strings.NewReader(body))
	must(w.t, err)
	r.Header = http.Header{"User-Agent": {"test/1"}, "Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	if strings.HasPrefix(body, "grant_type") {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := w.Transport().RoundTrip(r)
	must(w.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(w.t, err)
	if response.StatusCode != status {
		w.t.Errorf("%.200s: status %d, want %d: %s", request, response.StatusCode, status, data)
	}
	for _, text := range texts {
		if !strings.Contains(string(data), text) {
			w.t.Errorf("%.200s: no %s in %s", request, text, data)
		}
	}
	return string(data)
}

func (w harness) do(request string, status int, texts ...string) string {
	w.t.Helper()
	return w.as("sre", request, status, texts...)
}

func (w harness) object(text string) (v map[string]any) {
	must(w.t, json.Unmarshal([]byte(text), &v))
	return v
}

func booking(owner, version, more string) string {
	return "POST " + owner + `/upgrade_policies {"schedule_type":"manual","next_run":"2027-01-04T00:10:00Z","version":"` + version + `"` + more + "}"
}

func searching(path, search string) string {
	return "GET " + path + "?search=" + url.QueryEscape(search)
}
