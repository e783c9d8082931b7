package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/client/kube"
	"drover/internal/sim/kubetest"
	"drover/internal/sim/ocmsim"
)

const (
	watcher    = "qontract-reconcile openshift-upgrade-watcher"
	prod1Start = "Heads up <!subteam^S01>! cluster `prod-1` is currently being upgraded to version `4.16.9`"
	prod1Runs  = "<!subteam^S01>: cluster `prod-1` is now running version `4.16.9`"
	prod2Runs  = "<!subteam^S02>: cluster `prod-2` is now running version `4.16.9`"
)

// newAnnouncing has a state in use, in which the new version of each of the clusters is due.
func newAnnouncing(t *testing.T, names ...string) *managed {
	t.Parallel()
	x := newManaged(t, nil, nil)
	x.mark("earlier-4.1.0", `"4.1.0"`)
	for _, name := range names {
		x.cluster(name, "shop", "spec: {version: 4.16.9}")
	}
	return x
}

func TestAnnouncementsOfClassicClusters(t *testing.T) {
	server := kubetest.Start(t)
	configs := kube.Collection{Group: "upgrade.managed.openshift.io", Version: "v1alpha1", Resource: "upgradeconfigs", Namespace: "openshift-managed-upgrade-operator"}
	book := func(name, at string) {
		server.Must(t, http.MethodPost, kubetest.Path(configs), fmt.Sprintf(`{"apiVersion": "upgrade.managed.openshift.io/v1alpha1", "kind": "UpgradeConfig",
			"metadata": {"name": %q}, "spec": {"upgradeAt": %q, "desired": {"version": "4.16.9"}}}`, name, at), nil)
	}
	setUp := func(t *testing.T, version, url, secretServer string) *managed {
		x := newManaged(t, nil, nil)
		x.vars["SSL_CERT_FILE"] = server.CAFile
		x.secrets(fmt.Sprintf("[secrets.kube]\ntoken = %q\nserver = %q\n", server.Token, secretServer))
		x.cluster("prod-1", "shop", fmt.Sprintf("serverUrl: %s\nautomationToken: {path: secrets/kube, field: token}\nspec: {version: %s}", url, version))
		x.mark("prod-1-4.16.8", `"4.16.8"`)
		return x
	}
	// failsAlone wants an error, and all the same the versions of this cluster and of another.
	failsAlone := func(x *managed, pattern string) {
		x.cluster("prod-2", "shop", "spec: {version: 4.16.9}")
		x.Advance(time.Hour)
		x.run(1, "announcements apply", `error: .*prod-1.yml:1: cluster prod-1: .*`+pattern)
		x.posted(prod1Runs, prod2Runs)
	}
	t.Run("a cluster without the operator", func(t *testing.T) {
		setUp(t, "4.16.8", server.URL, server.URL).run(0, "announcements apply", "warning: .*does not serve the kind UpgradeConfig")
	})
	server.CreateNamespace(t, configs.Namespace)
	server.CreateCRD(t, configs, "UpgradeConfig", "")
	book("managed-upgrade-config", "2026-03-02T10:00:00Z")

	t.Run("a start is announced once, after its time", func(t *testing.T) {
		x := setUp(t, "4.16.8", server.URL, server.URL)
		x.run(0, watcher)
		x.posted()
		x.Advance(2 * time.Minute)
		x.run(0, "qontract-reconcile --dry-run openshift-upgrade-watcher --thread-pool-size 3", `DRY-RUN.*would announce .*cluster=prod-1 kind=started version=4.16.9`)
		if calls := x.posted(); calls != nil {
			t.Errorf("a dry run called %v", calls)
		}
		x.run(0, watcher)
		x.posted(prod1Start)
		x.wantMark("prod-1-2026-03-02T10:00:00Z1", "null")
		x.Advance(time.Minute)
		x.run(0, watcher)
		x.posted()

		// A null survives a move of the state.
		backup := filepath.Join(t.TempDir(), "backup")
		x.run(0, "state export "+backup)
		x.vars["DROVER_STATE"] += "2"
		x.run(0, "state import "+backup)
		x.run(0, "announcements plan --detailed-exitcode")
	})
	t.Run("an unreachable cluster", func(t *testing.T) {
		gone := httptest.NewTLSServer(nil)
		gone.Close()
		failsAlone(setUp(t, "4.16.9", gone.URL, gone.URL), "read its UpgradeConfig")
	})
	t.Run("another server's token", func(t *testing.T) {
		server.Requests(t)
		failsAlone(setUp(t, "4.16.9", server.URL, server.URL+"/other"), "is not this file's serverUrl")
		if asked := server.Requests(t); len(asked) > 0 {
			t.Errorf("the token was sent: %v", asked)
		}
	})
	t.Run("a stored body that is not JSON", func(t *testing.T) {
		x := setUp(t, "4.16.9", server.URL, server.URL)
		x.mark("prod-1-2026-03-02T10:00:00Z1", "{")
		failsAlone(x, "it is not JSON")
	})
	t.Run("the time stays as it was written", func(t *testing.T) {
		server.Must(t, http.MethodPatch, kubetest.Path(configs)+"/managed-upgrade-config", `{"spec": {"upgradeAt": "2026-03-02T10:00:00.0+01:00"}}`, nil)
		x := setUp(t, "4.16.9", server.URL, server.URL)
		x.run(0, "announcements apply")
		x.posted(prod1Start, prod1Runs)
		x.wantMark("prod-1-2026-03-02T10:00:00.0+01:001", "null")
	})
	t.Run("two UpgradeConfigs", func(t *testing.T) {
		book("second", "2026-03-02T10:00:00Z")
		failsAlone(setUp(t, "4.16.9", server.URL, server.URL), "2 UpgradeConfigs")
	})
}

func TestAnnouncementsOfAHostedClusterWaitForStarted(t *testing.T) {
	t.Parallel()
	policy := ocmsim.Policy{Version: "4.16.9", NextRun: time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC), State: "scheduled"}
	x := newManaged(t, []ocmsim.Cluster{{Name: "prod-1", Version: "4.16.8", Hosted: true, Policies: []ocmsim.Policy{policy}}}, nil)
	// An idle pass must not read this token, which does not exist.
	x.cluster("prod-1", "shop", "automationToken: {path: secrets/none, field: token}\nspec: {id: id-prod-1, hypershift: true, version: 4.16.8}")
	x.mark("prod-1-4.16.8", `"4.16.8"`)
	var asked []string
	x.Hook = func(r *http.Request) { asked = append(asked, r.URL.Path) }
	x.Advance(5 * time.Minute)
	x.run(0, "announcements apply", `1 cluster: 0 messages posted\.\n$`)
	if calls := x.posted(); calls != nil || !slices.Equal(asked, []string{"/token", "/api/clusters_mgmt/v1/clusters/id-prod-1/control_plane/upgrade_policies"}) {
		t.Errorf("an idle pass asked Slack for %v and OCM for %v", calls, asked)
	}

	x.Advance(10 * time.Minute)
	x.cluster("prod-2", "shop", "spec: {version: 4.16.9}")
	x.Inject(ocmsim.Fault{Path: "upgrade_policies", Status: http.StatusForbidden})
	x.run(1, watcher, "ERROR.*prod-1.*read its upgrade policies")
	x.posted(prod2Runs)
	x.run(0, "run --once --jobs announcements", `"announced".*"prod-1"`)
	x.posted(prod1Start)
	x.wantMark("prod-1-2026-03-02T10:00:00Z1", "null")
}

func TestAnnouncementsRefuseAnEmptyStateUntilInit(t *testing.T) {
	t.Parallel()
	x := newManaged(t, nil, nil)
	x.cluster("prod-1", "shop", "spec: {version: 4.16.8}")
	x.cluster("prod-2", "shop", "internal: true\nspec: {version: 4.16.8}")
	x.vars["DROVER_INIT"] = "true"
	for _, args := range []string{"announcements plan", "announcements apply", watcher} {
		x.run(1, args, "holds no announcements.*apply --init")
	}
	x.run(0, "announcements plan --init", "2 messages to record")
	x.wantMark("prod-1-4.16.8", "")
	x.run(0, "announcements apply --init --internal", "2 messages recorded and not posted")
	x.run(0, "announcements apply --external")
	if calls := x.posted(); calls != nil {
		t.Errorf("Slack was asked for %v", calls)
	}
	x.cluster("prod-1", "shop", "spec: {version: 4.16.9}")
	x.run(3, "announcements plan --detailed-exitcode -o json", `"key": "openshift-upgrade-watcher/prod-1-4.16.9",\s+"outcome": "planned"`)
	x.run(0, "announcements apply")
	x.posted(prod1Runs)
}

func TestAnnouncementsInitCountsWithNoClusters(t *testing.T) {
	t.Parallel()
	x := newManaged(t, nil, nil)
	x.run(0, "announcements apply --init")
	x.cluster("prod-1", "shop", "spec: {version: 4.16.9}")
	x.run(0, "announcements apply")
	x.posted(prod1Runs)
}

func TestAnnouncementsFilterWholeClusters(t *testing.T) {
	x := newAnnouncing(t, "prod-1")
	x.cluster("prod-2", "shop", "internal: true\nspec: {version: 4.16.9}")
	x.cluster("off", "shop", "disable: {integrations: [openshift-upgrade-watcher]}\nspec: {version: 4.16.9}")
	x.cluster("no-spec", "shop", "")
	x.write("data/no-ocm.yml", "$schema: /openshift/cluster-1.yml\nname: no-ocm\nspec: {version: 4.16.9}\n")
	x.run(2, "announcements apply --internal --external", "or neither")
	x.run(0, watcher+" --internal")
	x.posted(prod2Runs)
	x.run(0, watcher+" --external")
	x.posted(prod1Runs)
}

func TestAnnouncementsOfTwoProcessesAreNotRepeated(t *testing.T) {
	x := newAnnouncing(t, "prod-1", "prod-2")
	// The second starts once the first has found both messages due, and claimed one.
	var started sync.Mutex
	second := -1
	x.slack.OnPost = func() {
		if started.TryLock() {
			second, _ = x.main("announcements apply")
		}
	}
	x.run(0, "announcements apply", "1 message posted")
	x.posted(prod2Runs, prod1Runs)
	if second != 0 {
		t.Errorf("the second exited with %d", second)
	}
}

func TestAnnouncementsWithoutAGroupMentionNobody(t *testing.T) {
	x := newAnnouncing(t)
	x.write("data/odd.yml", clusterText(`"<!here>&"`, "shop", "spec: {version: \"`<@U1>\"}"))
	x.run(0, "announcements apply", "warning: .*no user group <!here>&-cluster")
	x.posted("cluster `&lt;!here&gt;&amp;` is now running version `'&lt;@U1&gt;`")
}

func TestAnnouncementsReleaseTheKeyOfAFailedPost(t *testing.T) {
	x := newAnnouncing(t, "prod-1", "prod-2", "prod-3")
	x.mark("prod-2-4.16.9", "null")
	x.slack.Fail("chat.postMessage", http.StatusBadGateway, http.StatusBadGateway)
	x.run(1, "announcements apply", `! prod-1 .*\n! prod-2 .*\n\+ prod-3`, "1 message posted, 2 errors")
	if calls := x.posted("cluster `prod-3` is now running version `4.16.9`"); len(calls) != 4 {
		t.Errorf("want one list of groups and no second attempt, got %v", calls)
	}
	x.wantMark("prod-1-4.16.9", "")
	x.wantMark("prod-2-4.16.9", "null")
	x.run(0, "announcements apply")
	x.posted(prod1Runs, prod2Runs)
	x.wantMark("prod-2-4.16.9", `"4.16.9"`)
}

func TestAnnouncementsJoinTheChannelAndRetryLookups(t *testing.T) {
	x := newAnnouncing(t, "prod-1")
	x.write("data/slack.yml", slackWorkspace+"api_client: {global: {max_retries: 1, timeout: 20}}\n")
	x.slack.Kick()
	x.slack.Fail("usergroups.list", 503, 503, 503)
	x.run(1, "announcements apply", "usergroups.list: .*503")
	x.posted()
	x.run(0, "announcements apply")
	want := "usergroups.list usergroups.list chat.postMessage conversations.list conversations.list conversations.join chat.postMessage"
	if got := strings.Join(x.posted(prod1Runs), " "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnnouncementsNameMistakesInTheWorkspace(t *testing.T) {
	x := newAnnouncing(t, "prod-1")
	x.write("data/z-slack.yml", slackWorkspace)
	for _, slip := range [][3]string{
		{"upgrade-watcher", "upgrade-wacher", `slack.yml:1: .*has 0; is "openshift-upgrade-wacher" misspelt`},
		{"another-integration", "openshift-upgrade-watcher", "has 2"},
		{"channel:", "chanel:", `slack.yml:\d+: .*channel`},
		{"channel: upgrades", "channel: upgradez", "upgradez.*channel_not_found"},
		{"field: token", "field: tokn", "token: .*tokn"},
		{"name: team", "name: [team", `slack.yml:\d`},
	} {
		x.write("data/slack.yml", strings.Replace(slackWorkspace, slip[0], slip[1], 1))
		x.run(1, "announcements apply", "error: .*"+slip[2])
		x.posted()
	}
	x.write("data/slack.yml", slackWorkspace)
	x.cluster("broken", "shop", "spec: {")
	x.run(1, "announcements apply", "warning: .*2 workspace files", `error: .*broken.yml:\d`)
	x.posted(prod1Runs)
}
