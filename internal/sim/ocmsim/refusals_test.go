package ocmsim

import (
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRefusals(t *testing.T) {
	const pool, plane = `,"upgrade_type":"NodePool"`, `,"upgrade_type":"ControlPlane"`
	const labels, plans = am + "/subscriptions/sub-c/labels", "POST " + ao + `/clusters/id-c/upgrade_plans {"next_run":"2027-01-05T00:00:00Z",`
	good, agree, log := booking(classic, "4.20.2", ""), "/gate_agreements ", "POST "+sl+"/cluster_logs "
	for _, c := range []struct {
		token, request string
		status         int
		reason         string
		violations     int
	}{
		{"", "GET " + classic, 401, "no bearer", 1},
		{"stale", "GET " + classic, 401, "unknown", 0},
		{"offline", "GET " + classic, 401, "refresh token", 1},
		{"", "POST /token grant_type=client_credentials&client_id=sre&client_secret=no", 401, "invalid_client", 0},
		{"", "POST /token grant_type=refresh_token&client_id=env&refresh_token=offline", 400, "invalid_grant", 0},
		{"", "POST /token {}", 400, "form-encoded", 1},
		{"env", searching(cm+"/versions", "channel_group='fast'"), 403, "no organization", 1},
		{"env", good, 403, "may not write", 0},
		{"sre", "GET " + cm + "/clusters/id-foreign", 404, "not found", 0},
		{"sre", searching(cm+"/clusters", "organization_id='a'"), 400, "cannot be searched", 1},
		{"sre", searching(cm+"/clusters", strings.Repeat("x", 9000)), 414, "URL", 1},
		{"sre", "GET " + cm + "/clusters?size=101", 400, "size", 1},
		{"sre", "GET " + cm + "/clusters?page=0", 400, "page", 1},
		{"sre", strings.Replace(good, "policies", "policies?dry_run=true", 1), 400, "dry_run", 1},
		{"sre", good[:len(good)-1], 400, "not a JSON", 1},
		{"sre", strings.Replace(good, "00Z", "00", 1), 400, "parsing time", 1},
		{"sre", booking(classic, "openshift-v4.20.2", ""), 400, "raw version", 1},
		{"sre", strings.Replace(good, "10:00Z", "04:59Z", 1), 400, "5 minutes", 1},
		{"sre", booking(classic, "", ""), 400, "needs a version", 1},
		{"sre", booking(hosted, "4.20.2", ""), 400, "wrong kind", 1},
		{"sre", booking(classic, "4.20.2", pool), 400, "upgrade_type", 1},
		{"sre", booking(cm+"/clusters/id-asleep", "4.20.2", ""), 400, "not ready", 1},
		{"sre", booking(classic, "4.20.3", ""), 400, "available upgrades", 1},
		{"sre", booking(classic, "4.21.0", ""), 400, `"details":[{"kind":"VersionGate","id":"gate-ocp-4.21"`, 0},
		{"sre", booking(busy, "4.20.2", ""), 400, "already has", 1},
		{"sre", booking(hosted+"/node_pools/w", "4.20.2", pool), 400, "above its control plane", 1},
		{"sre", booking(cm+"/clusters/id-hb/node_pools/w", "4.20.2", pool), 400, "already has", 1},
		{"sre", booking(hosted+"/control_plane", "4.21.0", plane), 400, "minors above", 1},
		{"sre", "DELETE " + busy + "/upgrade_policies/p", 400, "cannot be deleted", 1},
		{"sre", "GET " + cm + "/clusters/id-hb/control_plane/upgrade_policies/p/state", 404, "there is no", 1},
		{"sre", "GET " + classic + "/upgrade_policies/gone/state", 404, "not found", 0},
		{"sre", "POST " + classic + agree + `{"version_gate":{"id":"gate-ocp-4.20"}}`, 400, "already reached", 1},
		{"sre", "POST " + classic + agree + `{"version_gate":{"id":"no"}}`, 404, "no version gate", 1},
		{"sre", "POST " + busy + agree + `{"version_gate":{"id":"gate-ocp-4.21"}}`, 400, "already agreed", 1},
		{"sre", "DELETE " + labels + "/absent", 404, "no label", 1},
		{"sre", "POST " + labels + ` {"key":"k","value":1}`, 400, "invalid", 1},
		{"sre", "PATCH " + labels + `/k {"key":"j","value":""}`, 400, "not the path", 1},
		{"sre", "PATCH " + classic + ` {"channel":"4.21"}`, 400, "not a channel", 1},
		{"sre", "PATCH " + classic + ` {"channel":"stable-4.22"}`, 400, "not available", 1},
		{"sre", "PATCH " + classic + ` {"channel":"stable-4.21","version":{}}`, 400, "does not belong", 1},
		{"sre", "PATCH " + busy + ` {"channel":"stable-4.21"}`, 400, "already has", 1},
		{"sre", plans + `"schedule_type":"manual"}`, 400, "does not belong", 1},
		{"sre", plans + `"type":"manual","addon_id":"y","version":"1.1.0"}`, 400, "not installed", 1},
		{"sre", plans + `"type":"manual","addon_id":"x","version":"9.0.0"}`, 400, "catalogue", 1},
		{"sre", log + `{}`, 400, "is needed", 1},
		{"sre", log + `{"cluster_uuid":"id-c"}`, 400, "external id", 1},
		{"sre", log + `{"cluster_uuid":"uuid-c"}`, 400, "summary", 1},
		{"sre", log + `{"cluster_uuid":"uuid-c","summary":"s","severity":"Info"}`, 400, "deprecated", 1},
		{"sre", "GET " + sl + "/cluster_logs", 400, "deprecated", 1},
	} {
		w := newHarness(t, "")
		before := len(w.Events())
		w.as(c.token, c.request, c.status, c.reason)
		if len(w.Violations()) != c.violations || len(w.Events()) != before {
			t.Errorf("%.200s: violations %v, events %v", c.request, w.Violations(), w.EventsFrom(before))
		}
	}
}

func TestARequestNeedsAUserAgent(t *testing.T) {
	got := httptest.NewRecorder()
	newHarness(t, "").ServeHTTP(got, httptest.NewRequest("GET", classic, nil))
	if !strings.Contains(got.Body.String(), "User-Agent") {
		t.Error(got.Body)
	}
}

func TestOnlyAnUnseenPolicyIsALostRace(t *testing.T) {
	w := newHarness(t, "")
	_, err := w.Book("c", Policy{Version: "4.20.2"})
	must(t, err)
	for want := range 2 {
		w.do(booking(classic, "4.20.2", ""), 400)
		if len(w.Violations()) != want {
			t.Errorf("violations %v, want %d", w.Violations(), want)
		}
		w.do("GET "+classic+"/upgrade_policies", 200)
	}
}

func TestSearch(t *testing.T) {
	r := fieldMap{"a": "it's", "b": "true", "created_at": "2027-01-04T00:00:00Z"}
	for text, want := range map[string]bool{
		"a='it''s'": true, "a IN ('x', 'it''s') AND b=true": true, "a like 'i_%s'": true, "a like 't%'": false,
		"b='true' or a='x' and a='y'": true, "(b='true' or a='x') and a='y'": false,
		"created_at >= '2027-01-04T01:00:00+02:00'": true, "created_at <= '2027-01-03T00:00:00Z'": false,
	} {
		if e, err := parseSearch(text, nil); err != nil || e.matches(r) != want {
			t.Errorf("%s: want %v; error %v", text, want, err)
		}
	}
	for _, text := range []string{"a='it's'", "a in ()", "a=", "(a='x'", "a='x' and", "a='x", "created_at >= '2027'", strings.Repeat("(", 99)} {
		if _, err := parseSearch(text, nil); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
