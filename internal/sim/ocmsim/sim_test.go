package ocmsim

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"
)

func TestUpgradesRunAtExactTimesWhateverTheStep(t *testing.T) {
	const begun = "00:00 booked 00:10 started "
	for failure, want := range map[string]string{
		"cluster: h":             begun + "01:10 finished 4.20.2 0",
		"kind: fail, after: 1d":  begun + "01:10 failed 4.20.1 1",
		"kind: vanish":           begun + "01:10 failed 4.20.1 0",
		"kind: hang":             begun + "01:10 delayed 4.20.1 1",
		"kind: alert, after: 2h": begun + "01:10 finished 03:10 alert-raised 4.20.2 0",
	} {
		for _, step := range []time.Duration{7 * time.Minute, 7 * time.Hour} {
			w := newHarness(t, "failures: [{"+failure+"}]")
			w.do(booking(classic, "4.20.2", ""), 201)
			for range 7 * time.Hour / step {
				w.Advance(step)
			}
			got := ""
			for _, e := range w.Events() {
				if e.Cluster == "c" {
					got += fmt.Sprint(e.At.Format("15:04 "), e.Kind, " ")
				}
			}
			c, _ := w.Cluster("c")
			got += fmt.Sprint(c.Version, " ", len(c.Policies))
			if got != want {
				t.Errorf("%s: got %s, want %s", failure, got, want)
			}
		}
	}
}

func TestTheClockGovernsAgreementsPlansTokensAndReleases(t *testing.T) {
	w := newHarness(t, "")
	refresh := "POST /token grant_type=refresh_token&client_id=sre&refresh_token=offline"
	token := fmt.Sprint(w.object(w.do(refresh, 200))["access_token"])
	w.as(token, "POST "+classic+`/gate_agreements {"version_gate":{"id":"gate-ocp-4.21"}}`, 201)
	w.do("POST "+ao+`/clusters/id-c/upgrade_plans {"next_run":"2027-01-05T00:00:00Z","type":"manual","addon_id":"x","version":"1.1.0"}`, 201)
	dryRun := strings.Replace(booking(classic, "4.21.0", ""), "policies", "policies?dryRun=true", 1)
	w.do(dryRun, 400)
	w.Advance(2 * time.Minute)
	w.do(dryRun, 204)
	w.do("POST /_sim/advance?by=31d", 200, "2027-02-04T00:02:00Z")
	w.as(token, "GET "+classic, 401)
	w.do(refresh, 400, "invalid_grant")
	w.do("GET "+ao+"/clusters/id-c/upgrade_plans", 200, `"state":"completed"`)
	w.do("GET "+classic, 200, `["4.20.2","4.20.3","4.21.0"]`, `["stable-4.20","stable-4.21"]`)
}

func TestListsAreScopedAndShuffledUnlessOrdered(t *testing.T) {
	w := newHarness(t, "")
	for path, steady := range map[string]bool{
		cm + "/clusters": false, cm + "/clusters?order=creation_timestamp": true,
		am + "/subscriptions?order=id": false, am + "/subscriptions?orderBy=id": true,
	} {
		first := w.do("GET "+path, 200, `"size":25,"total":25`)
		if (first == w.do("GET "+path, 200)) != steady || strings.Contains(first, "available_channels") {
			t.Errorf("%s: want steady %v, and no channels", path, steady)
		}
	}
	must(t, w.RemoveCluster("c"))
	w.do("GET "+cm+"/clusters", 200, `"total":24`)
	w.do(searching(am+"/labels", "type='Subscription'"), 200, `"total":1`)
}

func TestFaults(t *testing.T) {
	w := newHarness(t, "")
	for kind, status := range map[FaultKind]int{RateLimited: 429, RateLimitedBare: 429, BadGateway: 502, Unavailable: 503} {
		w.Inject(Fault{Path: "/clusters/*-c", Kind: kind})
		w.do("GET "+hosted, 200)
		w.do("GET "+classic, status)
		w.do("GET "+classic, 200)
	}
	w.do(`POST /_sim/faults {"lost_reply":1,"page_shift":1,"lag":"1m","page_cap":10}`, 200)
	w.do("GET "+cm+"/clusters", 200, `"size":10,"total":25`)
	w.do("GET "+cm+"/clusters?page=3", 200, `"size":4,"total":24`)
	w.do(booking(classic, "4.20.2", ""), 504)
	w.do("GET "+classic+"/upgrade_policies", 200, `"total":0`)
	w.Advance(time.Minute)
	w.do("GET "+classic+"/upgrade_policies", 200, `"total":1`)
}

func TestTelemeterTellsAlertsFromSilence(t *testing.T) {
	w := newHarness(t, "")
	for series, want := range map[string]int{`alerts{alertstate="firing", severity="critical"}`: 1, "cluster_version": 24} {
		got := w.do("GET "+telemeterPath+"?query="+url.QueryEscape(series+` * ocm_subscription{organization="org-a"}`), 200, "uuid-busy")
		if strings.Count(got, `"_id"`) != want {
			t.Errorf("%s: want %d rows in %s", series, want, got)
		}
	}
}

func TestFleetFiles(t *testing.T) {
	data, err := os.ReadFile("../../../examples/fleet.yml")
	must(t, err)
	if f, err := ParseFleet("fleet.yml", data); err != nil || len(f.Organizations[0].Clusters) != 8 {
		t.Errorf("the example: %v", err)
	}
	for text, want := range map[string]string{
		"\nrelases: []":                 `f.yml:2: unknown field "relases"`,
		"releases:\n- {version: 4.20}":  `f.yml:2: release: "4.20" is not a version`,
		"failures:\n\n- {kind: vanush}": `f.yml:3: failure: there is no kind "vanush" (did you mean "vanish"?)`,
	} {
		if _, err := ParseFleet("f.yml", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReadReleases(t *testing.T) {
	const csv = "entered,channel,version\n2023-10-31T17:28Z,stable-4.14,4.14.0\n"
	if got, err := ReadReleases(strings.NewReader(csv)); err != nil || stamp(got[0].At) != "2023-10-31T17:28:00Z" {
		t.Error(got, err)
	}
	if _, err := ReadReleases(strings.NewReader(csv + "soon,stable-4.14,4.14.1\n")); !strings.HasPrefix(fmt.Sprint(err), "line 3") {
		t.Error(err)
	}
}

func TestLabelsAndChannelsCanBeWritten(t *testing.T) {
	w := newHarness(t, "")
	const labels = am + "/organizations/org-a/labels"
	w.do("POST "+labels+` {"kind":"Label","key":"a/b","value":"1"}`, 200)
	w.do("PATCH "+labels+`/a%2Fb {"key":"a/b","value":"2"}`, 200)
	w.do(searching(am+"/labels", "key like 'a/%'"), 200, `"total":1`, `"value":"2"`)
	w.do("DELETE "+labels+"/a%2Fb", 204)
	w.do("DELETE "+labels+"/a%2Fb", 404)
	w.do(searching(am+"/labels", "key like 'a/%'"), 200, `"total":0`)
	w.do("PATCH "+cm+`/clusters/id-many-1 {"channel":"stable-4.21"}`, 200, `["4.20.2","4.21.0"]`)
	if v := w.Violations(); len(v) > 0 {
		t.Error(v)
	}
}

func TestTheClockCanFollowTheWall(t *testing.T) {
	w, wall := newHarness(t, ""), time.Unix(0, 0)
	w.Follow(func() time.Time { return wall }, 3600)
	wall = wall.Add(2 * time.Second)
	w.do("GET /_sim/now", 200, "2027-01-04T02:00:00Z")
	w.do("GET /_sim/events", 200, `"kind":"finished"`)
}

func TestFaultRatesFollowTheSeed(t *testing.T) {
	run := func(seed string) (waits string) {
		w := newHarness(t, "seed: "+seed)
		w.SetFaults(Faults{RateLimited: 0.5, RetryAfter: 3 * time.Second})
		for range 40 {
			r, got := httptest.NewRequest("GET", classic, nil), httptest.NewRecorder()
			r.Header.Set("User-Agent", "test/1")
			w.ServeHTTP(got, r)
			waits += got.Header().Get("Retry-After") + ","
		}
		return waits
	}
	if first := run("1"); first != run("1") || first == run("2") || !strings.Contains(first, "3") {
		t.Error(first)
	}
}

func BenchmarkPageOf10000Clusters(b *testing.B) {
	f := Fleet{
		Accounts:      []Account{{ClientID: "sre", AccessToken: "sre", Read: []string{"*"}}},
		Organizations: []Organization{{Name: "a", Clusters: []Cluster{{Name: "c", Version: "4.20.1", Count: 10_000}}}},
	}
	f.expand()
	s, err := New(f)
	if err != nil {
		b.Fatal(err)
	}
	r := httptest.NewRequest("GET", cm+"/clusters?order=creation_timestamp&page=50", nil)
	r.Header = http.Header{"User-Agent": {"test/1"}, "Authorization": {"Bearer sre"}}
	for b.Loop() {
		got := httptest.NewRecorder()
		s.ServeHTTP(got, r)
		if got.Code != http.StatusOK {
			b.Fatal(got.Body)
		}
	}
}

func TestAnswersAreDatedByTheSimulatedClock(t *testing.T) {
	w := newHarness(t, "")
	w.Advance(90 * time.Minute)
	answer := httptest.NewRecorder()
	w.ServeHTTP(answer, httptest.NewRequest("GET", classic, nil))
	if date := answer.Header().Get("Date"); date != "Mon, 04 Jan 2027 01:30:00 GMT" {
		t.Errorf("got %q", date)
	}
}
