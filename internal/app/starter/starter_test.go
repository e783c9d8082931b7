package starter_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drover/internal/app/starter"
	"drover/internal/client/kube"
	"drover/internal/data/appinterface"
	"drover/internal/policy/desired"
	"drover/internal/upgrade"
)

// cluster is what a server answers, by path. Any other path is not found.
type cluster map[string]string

const (
	forbidden       = "403"
	versionPath     = "/apis/config.openshift.io/v1/clusterversions/version"
	allClustersPath = "/apis/cluster.x-k8s.io/v1beta2/clusters"
)

func openShift(id string) cluster {
	return cluster{
		"/apis/config.openshift.io": `{"versions": [{"version": "v1"}]}`,
		versionPath: `{"spec": {"clusterID": "` + id + `"}, "status": {"history": [
			{"state": "Partial", "version": "4.19.3"}, {"state": "Completed", "version": "4.19.2"}, {"state": "Completed", "version": "4.19.1"}]}}`,
	}
}

func management(path, items string) cluster {
	return cluster{"/apis/cluster.x-k8s.io": `{"versions": [{"version": "v1beta2"}]}`, allClustersPath: forbidden}.with(cluster{path: `{"items": [` + items + `]}`})
}

func (c cluster) with(more cluster) cluster {
	maps.Copy(c, more)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write runs init on a kubeconfig with these contexts, of which a nil one is unreachable. It also asks for those in more.
func write(t *testing.T, contexts map[string]cluster, more ...string) starter.Draft {
	var contextItems, clusterItems []string
	names := slices.Sorted(maps.Keys(contexts))
	for i, name := range names {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch answer := contexts[name][r.URL.Path]; {
			case r.Method != http.MethodGet:
				t.Errorf("%s %s", r.Method, r.URL)
			case answer == "":
				http.NotFound(w, r)
			case answer == forbidden:
				w.WriteHeader(http.StatusForbidden)
			default:
				fmt.Fprint(w, answer)
			}
		}))
		defer server.Close()
		if contexts[name] == nil {
			server.Config.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		}
		quoted, _ := json.Marshal(name)
		contextItems = append(contextItems, fmt.Sprintf(`{"name": %s, "context": {"cluster": "c%d", "namespace": "tenants"}}`, quoted, i))
		clusterItems = append(clusterItems, fmt.Sprintf(`{"name": "c%d", "cluster": {"server": %q}}`, i, server.URL))
	}
	t.Chdir(t.TempDir())
	text := fmt.Sprintf(`{"contexts": [%s], "clusters": [%s]}`, strings.Join(contextItems, ","), strings.Join(clusterItems, ","))
	must(t, os.WriteFile("my #1: config", []byte(text), 0o600))
	return starter.Write(t.Context(), kube.NewPool("test", nil), "my #1: config", append(names, more...))
}

// load returns the fleet of a file that has no error.
func load(t *testing.T, file string) *desired.Org {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "fleet.yml"), []byte(file), 0o600))
	tree, err := appinterface.Folder(dir).Load(t.Context(), upgrade.Schemas()...)
	must(t, err)
	if problems := upgrade.Validate(tree); problems.Failed() {
		t.Fatalf("%s\n%s", problems.Text(), file)
	}
	return desired.LoadWithFleets(tree).Orgs[0]
}

func TestEachContextGetsItsKindOfEntryOrAdvice(t *testing.T) {
	draft := write(t, map[string]cluster{
		"default/api-shop-example-com:6443/kube:admin": openShift("shop").with(management(allClustersPath, `{"metadata": {"uid": "own"}}`)),
		"web/api-shop-example-com:6443/kube:admin":     openShift("shop"),

		"hub":       openShift("hub").with(management(allClustersPath, `{"metadata": {"uid": "a"}, "spec": {"topology": {}}}, {}`)),
		"tenant":    management("/apis/cluster.x-k8s.io/v1beta2/namespaces/tenants/clusters", ""),
		"kind":      {},
		"down":      nil,
		"developer": openShift("d").with(cluster{versionPath: forbidden}),
		"hosted":    openShift("h").with(cluster{"/apis/config.openshift.io/v1/infrastructures/cluster": `{"status": {"controlPlaneTopology": "External"}}`}),
		"rosa":      openShift("r").with(cluster{"/api/v1/namespaces/openshift-managed-upgrade-operator": "{}"}),
	}, "tenatn")

	var got []string
	for i, e := range load(t, draft.File).Entries {
		namespace := "-"
		if e.ClusterAPI != nil {
			namespace = e.ClusterAPI.Namespace
		}
		got = append(got, fmt.Sprintf("%s [%s] %s", e.Name, namespace, draft.Entries[i].Found))
	}
	want := []string{
		"shop-example-com [-] OpenShift 4.19.2", "hub [-] OpenShift 4.19.2",
		"hub-2 [] Cluster API, with 2 Clusters; 1 without a ClusterClass can only be shown", "tenant [tenants] Cluster API, with 0 Clusters",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the entries are %q", got)
	}
	advice := []string{"grant that right", "once kubectl works", "control plane is hosted", "neither OpenShift nor", "OCM manages", `did you mean "tenant"`, "reaches the same cluster"}
	if len(draft.Problems) != len(advice) {
		t.Fatal(draft.Problems.Text())
	}
	for i, p := range draft.Problems {
		if !strings.Contains(p.Message, advice[i]) {
			t.Errorf("want %q, got %v", advice[i], p)
		}
	}
}

func TestOddNamesComeBackAsTheyAre(t *testing.T) {
	contexts := map[string]cluster{}
	for i, name := range []string{"no", "null", "4.10", "~", "a: b #c", `"it's" \ \/`, "*x", "one\nblockedVersions: []", "é\u2028\x1b[2J", "arn:aws:eks:x/y", "{{.}}"} {
		contexts[name] = openShift(fmt.Sprint(i))
	}
	contexts["no"][versionPath] = `{"status": {"history": [{"state": "Completed", "version": "4\n- name: injected"}]}}`
	var got []string
	for _, e := range load(t, write(t, contexts).File).Entries {
		got = append(got, e.OpenShift.Context)
		if _, err := os.Stat(e.OpenShift.Kubeconfig); err != nil || !filepath.IsAbs(e.OpenShift.Kubeconfig) {
			t.Errorf("the kubeconfig is %q: %v", e.OpenShift.Kubeconfig, err)
		}
	}
	if !slices.Equal(got, slices.Sorted(maps.Keys(contexts))) {
		t.Errorf("the contexts are %q", got)
	}
}

func TestWithNoUsableContextThereIsNoFile(t *testing.T) {
	if draft := write(t, map[string]cluster{"kind": {}}); draft.File != "" || !draft.Problems.Failed() {
		t.Errorf("%+v", draft)
	}
}
