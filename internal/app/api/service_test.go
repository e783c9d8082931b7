package api_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/app/identity"
	"drover/internal/runtime/journal"
	"drover/internal/sim/ocmsim"
)

const fleetFile = `
start: 2027-01-04T08:30:00Z
releases: [{version: 4.17.8}, {version: 4.17.9}]
organizations:
- name: shop
  labels: {sre-capabilities.aus.sector-deps.prod: stage}
  clusters:
  - name: prod
    count: 2
    version: 4.17.8
    labels: {sre-capabilities.aus.workloads: web, sre-capabilities.aus.schedule: 0 9 * * *, sre-capabilities.aus.soak-days: "0", sre-capabilities.aus.sector: prod}
`

var dataFiles = map[string]string{
	"shop.yml":  "{$schema: /openshift/openshift-cluster-manager-1.yml, name: shop, orgId: org-shop, environment: {$ref: /env.yml}}",
	"rules.yml": "{$schema: /drover/rollout-rules-1.yml, rules: [{approval: {for: any, verified: true}}]}",
	"env.yml": `{$schema: /openshift/openshift-cluster-manager-environment-1.yml, name: prod, url: "URL", accessTokenUrl: "URL/token",
  accessTokenClientId: drover, accessTokenClientSecret: {env: OCM_SECRET}}`,
}

const dashboardToken = "only-reads"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// service is a real `drover run` on a simulated fleet. Its interval is so long that only an order starts a second pass.
type service struct {
	t   *testing.T
	sim *ocmsim.Sim
	// vars are the service's own, and those of a command that works without it.
	vars   map[string]string
	tokens map[string]string
	users  string
	url    string
	log    lockedBuffer
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func newService(t *testing.T) *service {
	t.Helper()
	fleet, err := ocmsim.ParseFleet("fleet.yml", []byte(fleetFile))
	must(t, err)
	sim, err := ocmsim.New(fleet)
	must(t, err)
	ocm := httptest.NewServer(sim)
	t.Cleanup(ocm.Close)

	home, data := t.TempDir(), t.TempDir()
	for name, text := range dataFiles {
		must(t, os.WriteFile(filepath.Join(data, name), []byte(strings.ReplaceAll(text, "URL", ocm.URL)), 0o600))
	}
	s := &service{t: t, sim: sim, tokens: map[string]string{}, users: filepath.Join(home, "users.yml"), vars: map[string]string{
		"HOME": home, "DROVER_DATA": data, "DROVER_STATE": filepath.Join(home, "state.db"), "OCM_SECRET": "hunter2",
		"DROVER_DASHBOARD_TOKEN": dashboardToken, "AWS_EC2_METADATA_DISABLED": "true",
	}}

	lines := "users:\n- {group: sre-leads, roles: [approver], match: {org: shop}}\n"
	add := func(name string, role identity.Role, expires time.Time, match string) {
		issued := identity.Issue(name, []identity.Role{role}, expires)
		s.tokens[name], lines = issued.Token, lines+strings.TrimSuffix(issued.Line, "}")+match+"}\n"
	}
	for _, role := range identity.Roles() {
		add(string(role), role, time.Time{}, "")
	}
	add("expired", identity.Operator, sim.Now().Add(-time.Hour), "")
	add("elsewhere", identity.Operator, time.Time{}, ", match: {org: lab}")
	add("stage-approver", identity.Approver, time.Time{}, ", match: {org: shop, sector: stage}")
	must(t, os.WriteFile(s.users, []byte(lines), 0o600))
	return s
}

func (s *service) start(flags ...string) *service {
	s.t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan int)
	go func() {
		args := append([]string{"run", "--interval", "24h", "--listen", "127.0.0.1:0", "--users", s.users}, flags...)
		ended <- cli.Main(ctx, args, s.env(s.vars, io.Discard, &s.log))
	}()
	s.t.Cleanup(func() {
		stop()
		if code := <-ended; code != 0 {
			s.t.Errorf("the service ended with %d:\n%s", code, &s.log)
		}
		for _, token := range s.tokens {
			if strings.Contains(s.log.String(), token) {
				s.t.Error("a token is in the log")
			}
		}
	})
	listening := regexp.MustCompile(`"listen":"([^"]+)"`)
	s.waitFor("the first pass", func() bool { return strings.Contains(s.log.String(), "approval-wanted") })
	s.url = "http://" + listening.FindStringSubmatch(s.log.String())[1]
	return s
}

func (s *service) waitFor(what string, happened func() bool) {
	s.t.Helper()
	for end := time.Now().Add(20 * time.Second); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			s.t.Fatalf("%s did not come:\n%s", what, &s.log)
		}
	}
}

func (s *service) env(vars map[string]string, stdout, stderr io.Writer) cli.Env {
	return cli.Env{Stdin: strings.NewReader(""), Stdout: stdout, Stderr: stderr, Getenv: func(name string) string { return vars[name] }, Now: s.sim.Now}
}

// run runs a command, and returns what it prints on stdout and stderr.
func (s *service) run(code int, vars map[string]string, line string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	if got := cli.Main(s.t.Context(), strings.Fields(line), s.env(vars, &out, &errs)); got != code {
		s.t.Fatalf("%s: exit code %d, want %d:\n%s%s", line, got, code, &out, &errs)
	}
	return out.String(), errs.String()
}

// as returns the variables of someone who has nothing but the address and a token.
func (s *service) as(name string, more ...map[string]string) map[string]string {
	vars := map[string]string{"DROVER_SERVER": s.url, "DROVER_TOKEN": s.tokens[name], "HOME": s.t.TempDir()}
	for _, m := range more {
		maps.Copy(vars, m)
	}
	return vars
}

// send makes one request. The headers are names and values in turn.
func (s *service) send(client *http.Client, method, path, body string, headers ...string) (int, []byte) {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	answer, err := client.Do(r)
	must(s.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	must(s.t, err)
	return answer.StatusCode, text
}

// stored is the orders, with their entries in the journal.
func (s *service) stored() string {
	orders, _ := s.run(0, s.vars, "upgrades orders --all")
	history, _ := s.run(0, s.vars, fmt.Sprintf("upgrades history --kind %s,%s", journal.OrderGiven, journal.OrderLifted))
	return orders + history
}

func (s *service) booked() (count int) {
	for _, e := range s.sim.Events() {
		if e.Kind == ocmsim.Booked {
			count++
		}
	}
	return count
}

func wantText(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no match for %s in:\n%s", pattern, text)
		}
	}
}
