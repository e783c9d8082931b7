package openshift_test

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/kubeaccess"
	"drover/internal/upgrade/provider/openshift"
)

func TestOnARealAPIServer(t *testing.T) {
	s := startServer(t)
	t.Run("a kind that is not served has no objects", func(t *testing.T) {
		s.fleet(t, "idle", anyTime).apply().writes("store upgrade-cluster 4.18.24 done")
	})
	s.define(t, poolsPath, "MachineConfigPool")
	s.define(t, operatorsPath, "ClusterOperator")
	s.define(t, countsPath, "APIRequestCount")
	t.Run("each recording gives its status and its write", s.recordings)
	t.Run("a gate is acknowledged only if it is approved", s.gates)
	t.Run("its own refused request is cleared", s.ownRefusal)
	t.Run("an upgrade fails after 40 minutes of failing", s.failure)
	t.Run("pools keep it busy, and paused ones are named", s.pools)
	t.Run("a write is for the object that was read", s.conflict)
	t.Run("a channel is switched", s.channel)
	t.Run("pre-flight names each object", s.preflight)
	t.Run("an API that goes away holds the minor", s.removedAPIs)
	t.Run("a missing right names the cluster and the cause", s.missingRights)
	// A namespace cannot be deleted without controllers, so this comes last.
	t.Run("hosted and managed clusters are refused", s.unsupported)
}

const (
	to41824 = `{"force":false,"image":"registry.example/ocp-release@sha256:452600e5ee41c702485873c7cf30c5e232870a13941f52de58d504269e04c161","version":"4.18.24"}`
	to41911 = `{"force":false,"image":"registry.example/ocp-release@sha256:eea2f2c9bde80eb0f52ad83afe29ee9383b9f3f631f5364f9a99c3f556561208","version":"4.19.11"}`
)

func (s server) recordings(t *testing.T) {
	cases := map[string]struct {
		status plan.Status
		holds  []string
		// request is what drover writes, and warning what it warns of.
		request, warning string
	}{
		"idle":                    {status: plan.Scheduled, request: to41824, holds: []string{"on 4.18.20", "4.18.22 has the known risk IngressDropsConnections", "4.18.23 has the known risk DiskDriverCrash"}},
		"refusal-cleared":         {status: plan.Scheduled, request: to41824},
		"completed":               {status: plan.Scheduled, request: to41824, holds: []string{"on 4.18.21"}},
		"completed-stale-offers":  {status: plan.Scheduled, request: to41911, holds: []string{"on 4.19.10"}},
		"minor-offered-gate-open": {status: plan.Scheduled, request: to41824, holds: []string{"gate: 4.19.11 needs gate " + gate + ", which", "not-upgradeable: 4.19.11", "Some APIs go away"}},
		"just-written":            {status: plan.Scheduled, holds: []string{"upgrade to 4.18.21 is requested"}},
		"started":                 {status: plan.Upgrading, holds: []string{"on 4.18.20", "upgrade to 4.18.21 is started"}},
		"started-late":            {status: plan.Upgrading, holds: []string{"on 4.18.21", "upgrade to 4.19.10 is started"}},
		"failing":                 {status: plan.Upgrading},
		"failing-at-rest":         {status: plan.Waiting, holds: []string{"unsettled", "Cluster operator ingress is not available"}},
		"no-updates-retrieved":    {status: plan.Unknown, holds: []string{"what it is offered"}},
		"refused-not-upgradeable": {status: plan.Waiting, warning: "someone else's upgrade to 4.19.10 is refused by the cluster: Preconditions failed"},
		"refused-unsigned":        {status: plan.Waiting, warning: "someone else's upgrade to 4.18.24 is refused by the cluster: Retrieving payload failed"},
		"refused-unknown-version": {status: plan.Waiting, warning: "someone else's upgrade to 4.18.99 is refused by the cluster: The cluster version is invalid"},
	}
	files, err := os.ReadDir("testdata/cluster-version")
	must(t, err)
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".json")
		t.Run(name, func(t *testing.T) {
			f, want := s.fleet(t, name, anyTime), cases[name]
			s.pool(t, false, 3, 0)
			before := s.version(t)
			p := f.apply().shows("store", want.status, want.holds...)
			p.reports(want.warning)
			after := s.version(t)
			if want.request == "" && after.Metadata != before.Metadata || want.request != "" && string(after.Spec.DesiredUpdate) != want.request {
				t.Errorf("it is asked for %s, by the steps %+v", after.Spec.DesiredUpdate, p.rollout().Steps)
			}
			if p.AllProblems().Failed() {
				t.Error(p.problems())
			}
			f.apply().writes()
		})
	}
}

func (s server) gates(t *testing.T) {
	acks := func() map[string]string {
		var stored struct{ Data map[string]string }
		s.Must(t, http.MethodGet, acksPath+"/admin-acks", "", &stored)
		return stored.Data
	}
	f := s.fleet(t, "minor-offered-gate-open", never)
	f.apply().writes().shows("store", plan.Waiting, "not-upgradeable")
	f.inspect = true
	f.apply().writes().shows("store", plan.Waiting, "needs gate "+gate)

	f = s.fleet(t, "minor-offered-gate-open", approving)
	f.apply().writes("store agree-gate 4.19.11 done")
	if got := acks(); !maps.Equal(got, map[string]string{"ack-4.17-older": "true", gate: "true"}) {
		t.Errorf("the acknowledgements are %v", got)
	}
	f.apply().writes().shows("store", plan.Waiting, "not-upgradeable")
	s.Must(t, http.MethodPatch, versionsPath+"/version/status", `{"status": {"conditions": [
		{"type": "RetrievedUpdates", "status": "True", "lastTransitionTime": "2026-12-25T11:11:41Z"}]}}`, nil)
	f.apply().writes("store upgrade-cluster 4.19.11 done")
}

func (s server) ownRefusal(t *testing.T) {
	f := s.fleet(t, "idle", anyTime)
	f.apply().writes("store upgrade-cluster 4.18.24 done")
	s.play(t, "refused-unsigned", 0)
	f.apply().writes("store cancel-upgrade 4.18.24 done").reports("cluster store", "is withdrawn, since the cluster refuses it: Retrieving payload failed")
	if asked := s.version(t).Spec.DesiredUpdate; asked != nil {
		t.Errorf("it is still asked for %s", asked)
	}
	s.play(t, "refusal-cleared", 0)
	f.apply().writes().shows("store", plan.Waiting, "refused: the last booking failed (1 in a row)")

	// A refusal of an earlier request is not one of drover's.
	f = s.fleet(t, "completed", anyTime)
	f.apply().writes("store upgrade-cluster 4.18.24 done")
	s.play(t, "refused-not-upgradeable", 0)
	s.Must(t, http.MethodPatch, versionsPath+"/version", `{"spec": {"desiredUpdate": `+to41824+`}}`, nil)
	f.apply().writes().shows("store", plan.Scheduled)

	// Whoever forces drover's request has taken it over.
	f = s.fleet(t, "idle", anyTime)
	f.apply().writes("store upgrade-cluster 4.18.24 done")
	s.play(t, "refused-unsigned", 0)
	s.Must(t, http.MethodPatch, versionsPath+"/version", `{"spec": {"desiredUpdate": {"force": true}}}`, nil)
	f.apply().writes().reports("someone else's upgrade to 4.18.24")
}

func (s server) failure(t *testing.T) {
	f := s.fleet(t, "failing", anyTime)
	s.play(t, "failing", 38*time.Minute)
	f.apply().writes().shows("store", plan.Upgrading)
	s.play(t, "failing", 40*time.Minute)
	f.apply().writes().shows("store", plan.Failed, "upgrade to 4.18.21 has failed", "ingress is not available")
}

func (s server) pools(t *testing.T) {
	f := s.fleet(t, "completed", anyTime)
	s.play(t, "completed", time.Hour)
	s.pool(t, false, 1, time.Hour+28*time.Second)
	p := f.apply().writes().shows("store", plan.Upgrading, "upgrade to 4.18.21 is updating its workers")
	if running := p.rollout().Members[0].Running(); running.String() != "4.18.20" {
		t.Errorf("later sectors see %s", running)
	}

	s.pool(t, false, 1, time.Minute)
	p = f.apply().writes().shows("store", plan.Waiting, "pool worker has updated 1 of 3 machines")
	if running := p.rollout().Members[0].Running(); running.String() != "4.18.21" {
		t.Errorf("in a later change of the pool, later sectors see %s", running)
	}

	s.pool(t, true, 0, time.Hour+28*time.Second)
	f.apply().writes().shows("store", plan.Waiting, "pre-flight fails: pool worker is paused")
	f.rule("{match: {}, preflight: {skip: [pools]}}")
	f.apply().writes("store upgrade-cluster 4.18.24 done").reports("pool worker is paused and still on 4.18.20")
}

func (s server) conflict(t *testing.T) {
	f := s.fleet(t, "idle", anyTime)
	p := openshift.New(kubeaccess.Access{Pool: f.pool}, f.input().Fleet.Orgs[0].Entries[0], time.Now)
	m := p.Discover(t.Context()).Members[0]
	_, err := p.Apply(t.Context(), plan.Action{Kind: plan.UpgradeCluster, Member: m, Version: version.MustParse("4.18.24")}, func() error {
		return s.Do(http.MethodPatch, versionsPath+"/version", `{"spec": {"desiredUpdate": {"version": "4.18.21"}}}`, nil)
	})
	if refusal, ok := errors.AsType[*provider.Refusal](err); !ok || !refusal.Outdated || string(s.version(t).Spec.DesiredUpdate) != `{"version":"4.18.21"}` {
		t.Errorf("the error is %v, and the request %s", err, s.version(t).Spec.DesiredUpdate)
	}

	// What an earlier request has left does not stay in drover's.
	f = s.fleet(t, "idle", anyTime)
	s.Must(t, http.MethodPatch, versionsPath+"/version", `{"spec": {"desiredUpdate": {"version": "4.18.20", "force": true, "architecture": "Multi"}}}`, nil)
	f.apply().writes("store upgrade-cluster 4.18.24 done")
	if asked := string(s.version(t).Spec.DesiredUpdate); asked != to41824 {
		t.Errorf("it is asked for %s", asked)
	}
}

func (s server) channel(t *testing.T) {
	s.fleet(t, "idle", never).apply().writes("store switch-channel stable-4.19 done")
	if spec := s.version(t).Spec; spec.Channel != "stable-4.19" || spec.DesiredUpdate != nil {
		t.Errorf("its spec is %+v", spec)
	}
}

func (s server) missingRights(t *testing.T) {
	const role = rbacPath + "/clusterroles/drover-openshift"
	var whole struct{ Rules []map[string][]string }
	s.Must(t, http.MethodGet, role, "", &whole)
	// The server learns of a changed role a little later.
	grant := func(rules []map[string][]string, verb, resource string, allowed bool) {
		s.Must(t, http.MethodPatch, role, asJSON(t, map[string]any{"rules": rules}), nil)
		eventually(t, func() bool { return s.allows(t, whole.Rules, verb, resource) == allowed })
	}
	for _, right := range []string{
		"get clusterversions", "patch clusterversions", "list machineconfigpools", "get infrastructures", "get namespaces",
		"list clusteroperators", "list nodes", "list poddisruptionbudgets",
	} {
		verb, resource, _ := strings.Cut(right, " ")
		grant(without(whole.Rules, verb, resource), verb, resource, false)
		p := s.fleet(t, "idle", anyTime).apply()
		p.reports("cluster store", "cannot "+verb+` resource "`+resource+`"`)
		if verb != "patch" {
			p.writes().shows("store", plan.Unknown, "forbidden")
		}
		if asked := s.version(t).Spec.DesiredUpdate; asked != nil || !p.AllProblems().Failed() || strings.Contains(p.problems(), s.token) {
			t.Errorf("without the right to %s, it is asked for %s: %s", right, asked, p.problems())
		}
		grant(whole.Rules, verb, resource, true)
	}
}

func (s server) unsupported(t *testing.T) {
	s.put(t, infraPath, "Infrastructure", "cluster", `{}`, `{"controlPlaneTopology": "External"}`)
	s.fleet(t, "idle", anyTime).apply().writes().reports("cluster store", "its control plane is hosted; use an ocm entry")

	s.put(t, infraPath, "Infrastructure", "cluster", `{}`, `{"controlPlaneTopology": "HighlyAvailable"}`)
	s.CreateNamespace(t, "openshift-managed-upgrade-operator")
	s.fleet(t, "idle", never).apply().writes().shows("store", plan.Waiting, "unsupported", "OCM manages it")
}
