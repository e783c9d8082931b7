package kubesim_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/kubesim/kubesimtest"
	"drover/internal/sim/ocmsim"
)

const (
	fleet = `
clusterApi:
- name: m
  access: {forbidden: [machines], unserved: [machinepools]}
  clusters:
  - {name: p, count: 5, version: 1.32.0, labels: {env: prod}}
  - {name: q, namespace: other, version: 1.32.0, labels: {env: prod}}
  - {name: one, version: 1.32.0}
`
	group   = "/apis/cluster.x-k8s.io"
	one     = group + "/v1beta2/namespaces/default/clusters/one"
	upgrade = `"spec":{"topology":{"version":"v1.32.1"}}`
)

func TestListsAreSelectedAndPaged(t *testing.T) {
	api := kubesimtest.Start(t, "m", fleet)
	for scope, want := range map[string]string{"": "p-1 p-2 | p-3 p-4 | p-5 q |", "/namespaces/default": "p-1 p-2 | p-3 p-4 | p-5 |"} {
		var got []string
		for next := ""; got == nil || next != ""; got = append(got, "|") {
			var page struct {
				Metadata struct{ Continue string }
				Items    []struct{ Metadata kubesim.Meta }
			}
			api.Must(json.Unmarshal(api.Get(group+"/v1beta2"+scope+"/clusters?limit=2&labelSelector=env%3Dprod&continue="+next), &page))
			for _, item := range page.Items {
				got = append(got, item.Metadata.Name)
			}
			next = page.Metadata.Continue
		}
		if strings.Join(got, " ") != want {
			t.Errorf("pages are %v, want %s", got, want)
		}
	}
}

func TestRequestsThatChangeNothing(t *testing.T) {
	for _, c := range []struct {
		method, path, body string
		status             int
		text               string
		violation          bool
	}{
		{"GET", group, "", 200, `"preferredVersion":{"groupVersion":"cluster.x-k8s.io/v1beta2"`, false},
		{"GET", group + "/v1beta1", "", 200, `"name":"clusterclasses"`, false},
		{"GET", "/apis/config.openshift.io", "", 404, `"reason":"NotFound"`, false},
		{"GET", group + "/v1beta2/machinepools", "", 404, "could not find the requested resource", false},
		{"GET", group + "/v1beta2/machines", "", 403, "at the cluster scope", false},
		{"GET", one + "x", "", 404, "not found", false},
		{"GET", one + "?watch=1", "", 400, "unknown or repeated", true},
		{"DELETE", one, "", 405, "nobody may delete", true},
		{"PATCH", one, `{"metadata":{"resourceVersion":"0"},` + upgrade + `}`, 409, "the object has been modified", false},
		{"PATCH", one, `{"metadata":{"uid":"other"},` + upgrade + `}`, 422, "field is immutable", false},
		{"PATCH", one, `{"spec":{"topology":{"release":"v1.32.1"}}}`, 400, "unknown field", true},
		{"PATCH", one, `{"spec":{"paused":true}}`, 422, "only spec.topology.version", true},
		{"PATCH", one + "?dryRun=All", "{" + upgrade + "}", 200, "v1.32.1", false},
	} {
		api := kubesimtest.Start(t, "m", fleet)
		status, answer := api.Send(c.method, c.path, c.body)
		if status != c.status || !strings.Contains(string(answer), c.text) || (len(api.Violations()) > 0) != c.violation {
			t.Errorf("%s %s: %d %s, with violations %v", c.method, c.path, status, answer, api.Violations())
		}
		api.WantLog()
	}
}

func TestALostReplyHidesAWriteThatLanded(t *testing.T) {
	api := kubesimtest.Start(t, "m", fleet)
	api.Inject(ocmsim.Fault{Kind: ocmsim.LostReply, Path: "/clusters/one"})
	if status, _ := api.Patch(one, upgrade); status != http.StatusGatewayTimeout {
		t.Errorf("status %d", status)
	}
	api.WantLog("00:00 booked drover 1.32.1", "00:00 started drover 1.32.1")
}

func TestAServerThatCannotBeUsed(t *testing.T) {
	for access, want := range map[string]error{"unreachable": syscall.ECONNREFUSED, "hanging": context.DeadlineExceeded} {
		api := kubesimtest.Start(t, "m", fleet)
		api.Must(api.Edit("m", []byte("access: {"+access+": true}")))
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		r, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://sim.invalid/kube/m/version", nil)
		api.Must(err)
		response, err := api.Transport().RoundTrip(r)
		cancel()
		if err == nil {
			_ = response.Body.Close()
		}
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", access, err, want)
		}
	}
	api := kubesimtest.Start(t, "m", fleet)
	api.Must(api.Edit("m", []byte("access: {unauthorized: true}")))
	if status, _ := api.Send(http.MethodGet, "/version", ""); status != http.StatusUnauthorized {
		t.Errorf("status %d", status)
	}
}

func TestAnEditThatCannotBeMadeSaysWhyAndChangesNothing(t *testing.T) {
	api := kubesimtest.Start(t, "m", fleet+"openshift: [{name: store, version: 4.20.1}]")
	for _, c := range []struct{ ref, fields, want string }{
		{"one", "{target: 1.32.1, pause: true}", `unknown field "pause"`},
		{"one", "{target: 1.32.1, version: 1.33.0}", "cannot change"},
		{"one", "target: 1.31.0", "cannot be decreased"},
		{"store", "{request: 4.20.2, version: 4.20.2}", "cannot change"},
		{"store", "{request: 4.20.2, channel: x}", "not a channel"},
		{"nobody", "{}", "does not name one cluster"},
	} {
		if err := api.Edit(c.ref, []byte(c.fields)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.fields, err, c.want)
		}
	}
	api.WantLog()
}

func BenchmarkRequestsAmong1000ClustersOfEachKind(b *testing.B) {
	f, err := ocmsim.ParseFleet("fleet.yml", []byte(`
releases: [{version: 4.20.2}, {version: 4.20.3}]
openshift: [{name: c, count: 1000, version: 4.20.1}]
clusterApi: [{name: m, clusters: [{name: c, count: 1000, version: 1.32.0}]}]`))
	if err != nil {
		b.Fatal(err)
	}
	sim, err := ocmsim.New(f)
	if err != nil {
		b.Fatal(err)
	}
	for name, path := range map[string]string{
		"ClusterVersion":     "c-500/apis/config.openshift.io/v1/clusterversions/version",
		"MachineConfigPools": "c-500/apis/machineconfiguration.openshift.io/v1/machineconfigpools",
		"500 Clusters":       "m" + group + "/v1beta2/clusters?limit=500",
	} {
		b.Run(name, func(b *testing.B) {
			r := httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/kube/"+path, nil)
			r.Header.Set("Authorization", "Bearer "+kubesim.Token)
			for b.Loop() {
				w := httptest.NewRecorder()
				sim.ServeHTTP(w, r)
				if w.Code != http.StatusOK {
					b.Fatal(w.Body)
				}
			}
		})
	}
}
