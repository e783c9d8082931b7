package ocm

import (
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

// routes answers by the end of the path, and with 404 where it has no answer.
func routes(bodies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for suffix, body := range bodies {
			if strings.HasSuffix(r.URL.Path, suffix) {
				fmt.Fprint(w, body)
				return
			}
		}
		http.NotFound(w, r)
	}
}

func TestEachTargetIsBookedInItsOwnForm(t *testing.T) {
	const manual, at = `{"version":"1.2.3","schedule_type":"manual",`, `"next_run":"2027-01-05T12:00:00Z"`
	for target, want := range map[Target]string{
		{ClusterID: "c"}:                              clustersAPI + `/clusters/c/upgrade_policies ` + manual + at + `}`,
		{ClusterID: "c", Hosted: true}:                clustersAPI + `/clusters/c/control_plane/upgrade_policies ` + manual + at + `,"upgrade_type":"ControlPlane","cluster_id":"c"}`,
		{ClusterID: "c", Hosted: true, NodePool: "p"}: clustersAPI + `/clusters/c/node_pools/p/upgrade_policies ` + manual + at + `,"upgrade_type":"NodePool","cluster_id":"c"}`,
		{ClusterID: "c", AddonAPI: AddonsV1}:          clustersAPI + `/clusters/c/addon_upgrade_policies ` + manual + `"upgrade_type":"ADDON","cluster_id":"c","addon_id":"a"}`,
		{ClusterID: "c", AddonAPI: AddonsV2}:          addonsAPI + `/clusters/c/upgrade_plans {"version":"1.2.3","type":"manual",` + at + `,"cluster_id":"c","addon_id":"a"}`,
	} {
		g := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); r.RequestURI+" "+string(body) != want {
				t.Errorf("got  %s %s\nwant %s", r.RequestURI, body, want)
			}
			fmt.Fprint(w, `{"id":"p1"}`)
		})
		if id, err := g.Book(t.Context(), target, Booking{Version: "1.2.3", Addon: "a", At: noon()}, nil); id != "p1" || err != nil {
			t.Errorf("%+v: got %q, %v", target, id, err)
		}
	}
}

func TestPolicyStateIsFoundWhereverItLives(t *testing.T) {
	g := newRig(t, routes(map[string]string{
		"/c/upgrade_policies":             `{"total":2,"items":[{"id":"p1","next_run":"2027-01-05T13:00:00+01:00"},{"id":"gone"}]}`,
		"/addon_upgrade_policies":         `{"total":1,"items":[{"id":"p1","addon_id":"a"}]}`,
		"/p1/state":                       `{"value":"delayed","description":"slow"}`,
		"/control_plane/upgrade_policies": `{"total":1,"items":[{"id":"p1","schedule_type":"automatic","state":{"value":"pending"}}]}`,
		"/upgrade_plans":                  `{"total":1,"items":[{"id":"p1","type":"automatic","state":"completed"}]}`,
	}))
	for target, want := range map[Target][]Policy{
		{ClusterID: "c"}:                     {{ID: "p1", State: "delayed", StateDetail: "slow", NextRun: noon()}, {ID: "gone"}},
		{ClusterID: "c", AddonAPI: AddonsV1}: {{ID: "p1", State: "delayed", StateDetail: "slow", Addon: "a"}},
		{ClusterID: "c", Hosted: true}:       {{ID: "p1", State: "pending", Automatic: true}},
		{ClusterID: "c", AddonAPI: AddonsV2}: {{ID: "p1", State: "completed", Automatic: true}},
	} {
		if got, err := g.Policies(t.Context(), target); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %+v, %v", target, got, err)
		}
	}
}

func TestCallsThatCouldDoHarmAreNotSent(t *testing.T) {
	g := newRig(t, answer(204, ""))
	for i, err := range []error{
		g.Cancel(t.Context(), Target{ClusterID: "c"}, ""),
		g.Cancel(t.Context(), Target{ClusterID: "c"}, ".."),
		g.DryRun(t.Context(), Target{ClusterID: "c", AddonAPI: AddonsV2}, Booking{}),
	} {
		if err == nil || g.requests.Load() != 0 {
			t.Errorf("call %d: %v after %d requests", i, err, g.requests.Load())
		}
	}
}

func TestCancellingAVanishedPolicySucceeds(t *testing.T) {
	if err := newRig(t, http.NotFound).Cancel(t.Context(), Target{ClusterID: "c"}, "p1"); err != nil {
		t.Error(err)
	}
}

func TestDeniedOrgLabelsAreUnknownUnlessTheSearchShowsThem(t *testing.T) {
	for status, remedy := range map[int]string{403: "let this account read", 404: "check the organization's id"} {
		searching := func(found string) *rig {
			return newRig(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != accountsAPI+"/labels" {
					w.WriteHeader(status)
					return
				}
				fmt.Fprint(w, found)
			})
		}
		labels, err := searching(`{"total":1,"items":[{"key":"k","value":"v"}]}`).OrgLabels(t.Context(), "o")
		if err != nil || labels["k"] != "v" {
			t.Errorf("%d, shown by the search: got %v, %v", status, labels, err)
		}
		labels, err = searching(`{"total":0}`).OrgLabels(t.Context(), "o")
		if statusOf(err) != status || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%d, not shown: got %v, %v", status, labels, err)
		}
	}
}

func TestOrganizationMayHaveNoLabels(t *testing.T) {
	labels, err := newRig(t, answer(200, `{"total":0}`)).OrgLabels(t.Context(), "o")
	if err != nil || len(labels) != 0 {
		t.Errorf("got %v, %v", labels, err)
	}
}

func TestServiceLogIsPostedOnlyIfKnownToBeNew(t *testing.T) {
	for listed, want := range map[string]bool{
		`{"total":1,"items":[{"description":"other"}]}`: true, `{"total":1,"items":[{"description":"same"}]}`: false, `<html>`: false,
	} {
		g := newRig(t, routes(map[string]string{"/clusters/cluster_logs": listed, "/v1/cluster_logs": `{}`}))
		posted, err := g.LogOnce(t.Context(), ServiceLog{ClusterUUID: "u", Description: "same"})
		if posted != want || (g.requests.Load() == 2) != want || (err != nil) != (listed == `<html>`) {
			t.Errorf("%s: posted %v in %d requests, %v", listed, posted, g.requests.Load(), err)
		}
	}
}
