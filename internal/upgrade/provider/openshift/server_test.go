package openshift_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"

	"drover/internal/client/kube"
	"drover/internal/sim/kubetest"
)

const (
	versionsPath = "/apis/config.openshift.io/v1/clusterversions"
	infraPath    = "/apis/config.openshift.io/v1/infrastructures"
	poolsPath    = "/apis/machineconfiguration.openshift.io/v1/machineconfigpools"
	gatesPath    = "/api/v1/namespaces/openshift-config-managed/configmaps"
	acksPath     = "/api/v1/namespaces/openshift-config/configmaps"
	rbacPath     = "/apis/rbac.authorization.k8s.io/v1"
)

// server is a real API server that plays one cluster, with no operator. drover has the shipped service account on it.
type server struct {
	*kubetest.Server
	token string
}

func startServer(t *testing.T) server {
	s := server{Server: kubetest.Start(t)}
	s.define(t, versionsPath, "ClusterVersion")
	s.define(t, infraPath, "Infrastructure")
	s.CreateNamespace(t, "openshift-config")
	s.CreateNamespace(t, "openshift-config-managed")
	s.Must(t, http.MethodPost, gatesPath, `{"metadata": {"name": "admin-gates"}, "data": {
		"ack-4.17-older": "Another minor's gate.", "`+gate+`": "Some APIs go away in 4.19. See https://example.com/removals"}}`, nil)

	manifests, err := os.ReadFile("../../../../deploy/rbac/openshift.yml")
	must(t, err)
	for text := range strings.SplitSeq(string(manifests), "\n---\n") {
		body, err := yaml.ToJSON([]byte(text))
		must(t, err)
		var object struct {
			APIVersion, Kind string
			Metadata         struct{ Namespace string }
		}
		must(t, json.Unmarshal(body, &object))
		group := strings.TrimSuffix(strings.TrimSuffix(object.APIVersion, "v1"), "/")
		in := kube.Collection{Group: group, Version: "v1", Resource: strings.ToLower(object.Kind) + "s", Namespace: object.Metadata.Namespace}
		s.Must(t, http.MethodPost, kubetest.Path(in)+"?fieldValidation=Strict", string(body), nil)
	}
	s.token = s.ServiceAccountToken(t, "drover", "drover")
	return s
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	must(t, wait.ExponentialBackoff(wait.Backoff{Duration: 50 * time.Millisecond, Steps: 600}, func() (bool, error) { return holds(), nil }))
}

// define serves a kind, with OpenShift's own schema where testdata/SOURCE.md's variable says where that is.
func (s server) define(t *testing.T, path, kind string) {
	group, plural := strings.Split(path, "/")[2], filepath.Base(path)
	crd := fmt.Appendf(nil, `{"metadata": {"name": "%s.%s"}, "spec": {"group": %[2]q, "scope": "Cluster", "names": {"plural": %[1]q, "kind": %[3]q},
		"versions": [{"name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
		"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, plural, group, kind)
	if dir := os.Getenv("DROVER_TEST_OPENSHIFT_CRDS"); dir != "" {
		text, err := os.ReadFile(filepath.Join(dir, plural+".yaml"))
		must(t, err)
		crd, err = yaml.ToJSON(text)
		must(t, err)
	}
	s.Must(t, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", string(crd), nil)
	eventually(t, func() bool { return s.Do(http.MethodGet, path, "", nil) == nil })
}

// put makes an object, with its status, for the length of a test.
func (s server) put(t *testing.T, path, kind, name, spec, status string) {
	t.Helper()
	apiVersion := strings.TrimPrefix(filepath.Dir(path), "/apis/")
	_ = s.Do(http.MethodDelete, path+"/"+name, "", nil) // There may be none.
	var object map[string]json.RawMessage
	s.Must(t, http.MethodPost, path, fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"name": %q}, "spec": %s}`, apiVersion, kind, name, spec), &object)
	// A merge patch would drop the nulls that the schema requires.
	object["status"] = json.RawMessage(status)
	s.Must(t, http.MethodPut, path+"/"+name+"/status", asJSON(t, object), nil)
	t.Cleanup(func() { _ = s.Do(http.MethodDelete, path+"/"+name, "", nil) })
}

// recorded is when the last recording was made.
var recorded = time.Date(2026, 12, 25, 11, 13, 20, 0, time.UTC)

var stamp = regexp.MustCompile(`2026-12-25T[0-9:]+Z`)

// play gives the cluster a recording as if that had been made so long ago. The server's clock cannot be set.
func (s server) play(t *testing.T, name string, ago time.Duration) {
	t.Helper()
	text, err := os.ReadFile("testdata/cluster-version/" + name + ".json")
	must(t, err)
	shift := time.Since(recorded) - ago
	text = stamp.ReplaceAllFunc(text, func(old []byte) []byte {
		at, err := time.Parse(time.RFC3339, string(old))
		must(t, err)
		return []byte(at.Add(shift).Format(time.RFC3339))
	})
	var object struct{ Spec, Status json.RawMessage }
	must(t, json.Unmarshal(text, &object))
	s.put(t, versionsPath, "ClusterVersion", "version", string(object.Spec), string(object.Status))
}

// pool gives the cluster a pool of three workers. If it lags, then since so long ago.
func (s server) pool(t *testing.T, paused bool, updated int, ago time.Duration) {
	status := map[bool]string{true: "True", false: "False"}[updated == 3]
	s.put(t, poolsPath, "MachineConfigPool", "worker", fmt.Sprintf(`{"paused": %t}`, paused), fmt.Sprintf(
		`{"machineCount": 3, "updatedMachineCount": %d, "conditions": [{"type": "Updated", "status": %q, "lastTransitionTime": %q}]}`,
		updated, status, time.Now().Add(-ago).UTC().Format(time.RFC3339)))
}

// fleet starts from a recording, with no state and no acknowledgement.
func (s server) fleet(t *testing.T, recording, policy string) *fleet {
	s.play(t, recording, 0)
	_ = s.Do(http.MethodDelete, acksPath+"/admin-acks", "", nil) // There may be none.
	s.Must(t, http.MethodPost, acksPath, `{"metadata": {"name": "admin-acks"}, "data": {"ack-4.17-older": "true", "`+gate+`": "false"}}`, nil)
	f := newFleet(t, kube.NewPool("drover/test", s.Getenv), time.Now, fmt.Sprintf(`
clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: u, user: {token: %q}}]
contexts: [{name: store, context: {cluster: c, user: u}}]`, s.URL, s.CAFile, s.token))
	f.declare("store", policy)
	return f
}

type storedVersion struct {
	Metadata struct{ ResourceVersion string }
	Spec     struct {
		Channel       string
		DesiredUpdate json.RawMessage
	}
}

func (s server) version(t *testing.T) (stored storedVersion) {
	s.Must(t, http.MethodGet, versionsPath+"/version", "", &stored)
	return stored
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

// without returns a role's rules less one right.
func without(rules []map[string][]string, verb, resource string) (fewer []map[string][]string) {
	for _, rule := range rules {
		rule = maps.Clone(rule)
		if rule["resources"][0] == resource {
			rule["verbs"] = slices.DeleteFunc(slices.Clone(rule["verbs"]), func(v string) bool { return v == verb })
		}
		if len(rule["verbs"]) > 0 {
			fewer = append(fewer, rule)
		}
	}
	return fewer
}

// allows asks whether drover has a right that one of the rules names.
func (s server) allows(t *testing.T, rules []map[string][]string, verb, resource string) bool {
	rule := rules[slices.IndexFunc(rules, func(rule map[string][]string) bool { return rule["resources"][0] == resource })]
	var review struct{ Status struct{ Allowed bool } }
	s.Must(t, http.MethodPost, "/apis/authorization.k8s.io/v1/subjectaccessreviews", fmt.Sprintf(
		`{"spec": {"user": "system:serviceaccount:drover:drover", "resourceAttributes": {"verb": %q, "group": %q, "resource": %q, "name": %q}}}`,
		verb, rule["apiGroups"][0], resource, strings.Join(rule["resourceNames"], "")), &review)
	return review.Status.Allowed
}
