package rolejob

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/client/kube"
	api "drover/internal/client/ocm"
	"drover/internal/lib/version"
	"drover/internal/sim/kubetest"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider/ocm"
)

const deadlineExceeded = `{"startTime": "2027-01-04T08:30:00Z", "conditions": [{"type": "FailureTarget", "status": "True"},
	{"type": "Failed", "status": "True", "reason": "DeadlineExceeded", "message": "too slow"}]}`

func request(tokenLife time.Duration) ocm.RoleRequest {
	now := time.Date(2027, 1, 4, 8, 30, 0, 0, time.UTC)
	return ocm.RoleRequest{
		OrgID: "org-1", OCMURL: "https://ocm.example", Version: version.MustParse("4.21.3"), Now: now,
		Cluster: api.Cluster{ID: "c1", Name: "one", Region: "us-gov-west-1", RoleARN: "arn:aws-us-gov:iam::123456789012:role/Installer", AvailableUpgrades: []string{"4.21.3"}},
		Token: func(context.Context, time.Duration) (string, time.Time, error) {
			return "hunter2", now.Add(tokenLife), nil
		},
	}
}

// rig is a runner with a namespace of its own on a real API server.
type rig struct {
	*testing.T
	*Runner
	server *kubetest.Server
	req    ocm.RoleRequest
}

func TestOnARealServer(t *testing.T) {
	server := kubetest.Start(t)
	client := server.Client(t, server.Token)
	for name, test := range map[string]func(rig){
		"starts-once":            rig.startsOnce,
		"replaces-failed":        rig.replacesFailed,
		"heals-missing-secret":   rig.healsMissingSecret,
		"undoes-refused-secret":  rig.undoesRefusedSecret,
		"skips-deleted":          rig.skipsDeleted,
		"refuses-useless-starts": rig.refusesUselessStarts,
		"reports-damaged-job":    rig.reportsDamagedJob,
	} {
		t.Run(name, func(t *testing.T) {
			server.CreateNamespace(t, name)
			runner := &Runner{Settings{Namespace: name, ServiceAccount: "rosa", Role: "upgrader"}, func(context.Context) (*kube.Client, error) { return client, nil }}
			test(rig{t, runner, server, request(15 * time.Minute)})
		})
	}
}

func (r rig) start() {
	r.Helper()
	if err := r.Start(r.Context(), r.req); err != nil {
		r.Fatal(err)
	}
}

func (r rig) listed(org string) []plan.RoleJob {
	r.Helper()
	jobs, err := r.List(r.Context(), org)
	if err != nil {
		r.Fatal(err)
	}
	return jobs["c1"]
}

func (r rig) jobPath() string    { return kubetest.Path(r.jobs()) + "/" + jobName(r.req) }
func (r rig) secretPath() string { return "/api/v1/namespaces/" + r.Namespace + "/secrets" }

// stored returns the Job, and checks that it owns the Secret that its pod reads.
func (r rig) stored() (j job) {
	r.Helper()
	var s secretObject
	r.server.Must(r, http.MethodGet, r.jobPath(), "", &j)
	env := j.Spec.Template.Spec.InitContainers[1].Env
	r.server.Must(r, http.MethodGet, r.secretPath()+"/"+env[len(env)-1].From.Secret.Name, "", &s)
	if string(s.Data["OCM_TOKEN"]) != "hunter2" || len(s.OwnerReferences) != 1 || s.OwnerReferences[0].UID != j.UID {
		r.Errorf("Secret: %+v", s)
	}
	return j
}

func (r rig) startsOnce() {
	r.start()
	first := r.stored()
	r.Image = "another"
	r.start()
	got := r.listed("org-1")
	if r.stored().UID != first.UID || len(got) != 1 || got[0].State != plan.JobRunning || !got[0].Started.Equal(r.req.Now) || !got[0].Version.Equal(r.req.Version) {
		r.Errorf("listed %+v", got)
	}
	if other := r.listed("not a label, this"); other != nil {
		r.Errorf("another organization has %+v", other)
	}
	text, _ := json.Marshal(first)
	for _, want := range []string{
		`"activeDeadlineSeconds":840`, `"backoffLimit":1`, `"ttlSecondsAfterFinished":3600`, `["rosa","login","--url=https://ocm.example"]`, DefaultImage,
		`["rosa","upgrade","roles","--cluster=c1","--cluster-version=4.21.3","--policy-version=4.21","--mode=auto","--yes"]`,
		`role_arn = arn:aws-us-gov:iam::123456789012:role/upgrader\n`, `"audience":"openshift"`,
	} {
		if !strings.Contains(string(text), want) {
			r.Errorf("no %s in %s", want, text)
		}
	}
	if strings.Contains(string(text), "hunter2") {
		r.Error("the Job holds the token")
	}
}

func (r rig) replacesFailed() {
	r.start()
	first := r.stored()
	r.server.SetStatus(r, r.jobs(), first.Name, `{"failed": 1}`)
	if got := r.listed("org-1"); got[0].State != plan.JobRunning {
		r.Errorf("with a retry left: %+v", got)
	}
	r.server.SetStatus(r, r.jobs(), first.Name, deadlineExceeded)
	if got := r.listed("org-1"); got[0].State != plan.JobFailed || !strings.HasSuffix(got[0].Reason, first.Name+": DeadlineExceeded: too slow") {
		r.Errorf("after the deadline: %+v", got)
	}
	r.start()
	second := r.stored()
	r.server.SetStatus(r, r.jobs(), second.Name, `{"succeeded": 1}`)
	r.start()
	if got := r.listed("org-1"); second.UID == first.UID || got[0].State != plan.JobSucceeded {
		r.Errorf("after the second attempt: %+v", got)
	}
}

func (r rig) healsMissingSecret() {
	r.start()
	r.server.Must(r, http.MethodDelete, r.secretPath(), "", nil)
	r.start()
	r.stored()
}

func (r rig) undoesRefusedSecret() {
	r.req.Token = func(context.Context, time.Duration) (string, time.Time, error) {
		return strings.Repeat("x", 1<<20+1), time.Time{}, nil
	}
	if err := r.Start(r.Context(), r.req); !strings.Contains(fmt.Sprint(err), "create secrets") || r.listed("org-1") != nil {
		r.Errorf("error %v, jobs %+v", err, r.listed("org-1"))
	}
}

func (r rig) skipsDeleted() {
	r.start()
	r.server.Must(r, http.MethodDelete, r.jobPath(), `{"propagationPolicy": "Foreground"}`, nil)
	if err := r.Start(r.Context(), r.req); !strings.Contains(fmt.Sprint(err), "being deleted") || r.listed("org-1") != nil {
		r.Errorf("error %v, jobs %+v", err, r.listed("org-1"))
	}
}

func (r rig) refusesUselessStarts() {
	noAccount, noUpgrade := r.req, r.req
	noAccount.Cluster.RoleARN, noUpgrade.Cluster.AvailableUpgrades = "", nil
	for want, req := range map[string]ocm.RoleRequest{"no AWS account": noAccount, "does not offer": noUpgrade, "too soon": request(time.Minute)} {
		if err := r.Start(r.Context(), req); !strings.Contains(fmt.Sprint(err), want) || r.listed("org-1") != nil {
			r.Errorf("got %v, want %s and no Job", err, want)
		}
	}
}

func (r rig) reportsDamagedJob() {
	r.start()
	r.server.Must(r, http.MethodPatch, r.jobPath(), `{"metadata": {"annotations": {"drover/version": "new"}}}`, nil)
	if _, err := r.List(r.Context(), "org-1"); !strings.Contains(fmt.Sprint(err), jobName(r.req)) {
		r.Errorf("got %v", err)
	}
}

func TestChannelGroupIsNamedOnlyForANewMinorAheadOfStable(t *testing.T) {
	for group, ahead := range map[string]bool{"": false, "stable": false, "eus": false, "fast": true, "candidate": true} {
		for current, newMinor := range map[string]bool{"4.20.9": true, "4.21.1": false} {
			req := request(time.Hour)
			req.Cluster.ChannelGroup, req.Cluster.Version = group, current
			if got := upgradeCommand(req); slices.Contains(got, "--channel-group="+group) != (ahead && newMinor) {
				t.Errorf("%q from %s: %v", group, current, got)
			}
		}
	}
}

func TestDeadlineEndsBeforeTheToken(t *testing.T) {
	for life, want := range map[time.Duration]time.Duration{5 * time.Minute: 4 * time.Minute, 10 * time.Hour: maxDeadline} {
		req := request(life)
		req.Token = func(_ context.Context, minLife time.Duration) (string, time.Time, error) {
			if minLife > life {
				return "", time.Time{}, errors.New("no token lasts so long")
			}
			return "x", req.Now.Add(life), nil
		}
		if _, got, err := freshToken(t.Context(), req); got != want || err != nil {
			t.Errorf("a token of %s: %s, %v", life, got, err)
		}
	}
}
