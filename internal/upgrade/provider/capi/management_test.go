package capi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"drover/internal/client/kube"
	"drover/internal/lib/yaml11"
	"drover/internal/sim/kubetest"
)

const coreGroup = "cluster.x-k8s.io"

var groupOfKind = map[string]string{
	"Cluster": coreGroup, "ClusterClass": coreGroup, "Machine": coreGroup, "MachineDeployment": coreGroup,
	"KubeadmControlPlane": "controlplane." + coreGroup,
}

// management is a real API server that stores Cluster API's kinds, and has none of its controllers or webhooks.
type management struct {
	*kubetest.Server
	// token is that of the service account in the shipped RBAC.
	token      string
	apiVersion string
	namespaces int
}

func startManagement(t *testing.T) *management {
	t.Helper()
	m := &management{Server: kubetest.Start(t), apiVersion: "v1beta2"}
	for kind := range groupOfKind {
		m.CreateCRD(t, m.collection(kind, ""), kind, "")
	}
	text, err := os.ReadFile("../../../../deploy/rbac/cluster-api.yml")
	must(t, err)
	documents, err := yaml11.ParseAll(text)
	must(t, err)
	for _, d := range documents {
		group, version := kube.SplitAPIVersion(d.Get("apiVersion").Text)
		in := kube.Collection{Group: group, Version: version, Resource: strings.ToLower(d.Get("kind").Text) + "s"}
		if namespace := d.Get("metadata").Get("namespace"); namespace != nil {
			in.Namespace = namespace.Text
		}
		m.Must(t, http.MethodPost, kubetest.Path(in), asJSON(t, d.Value()), nil)
	}
	m.token = m.ServiceAccountToken(t, "drover", "drover")
	return m
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func (m *management) collection(kind, namespace string) kube.Collection {
	in := kube.Collection{Group: groupOfKind[kind], Version: "v1beta2", Resource: strings.ToLower(kind) + "s", Namespace: namespace}
	if kind == "ClusterClass" {
		in.Resource = "clusterclasses"
	}
	if in.Group == coreGroup {
		in.Version = m.apiVersion
	}
	return in
}

// serveOnlyV1beta1 makes the server one of Cluster API v1.10.
func (m *management) serveOnlyV1beta1(t *testing.T) {
	t.Helper()
	const rest = `"subresources": {"status": {}}, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}`
	m.apiVersion = "v1beta1"
	for kind, group := range groupOfKind {
		if group == coreGroup {
			m.Must(t, http.MethodPatch, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+m.collection(kind, "").Resource+"."+group,
				`{"spec": {"versions": [{"name": "v1beta2", "served": false, "storage": true, `+rest+`}, {"name": "v1beta1", "served": true, "storage": false, `+rest+`}]}}`, nil)
		}
	}
	client := m.Client(t, m.Token)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if served, _ := client.Versions(t.Context(), coreGroup); len(served) == 1 && served[0] == m.apiVersion {
			return
		}
	}
	t.Fatal("v1beta2 is still served")
}

// recording returns the objects of one; the first is the Cluster.
func recording(t *testing.T, name string) []unstructured.Unstructured {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	must(t, err)
	var list unstructured.UnstructuredList
	must(t, list.UnmarshalJSON(text))
	return list.Items
}

// stage is a namespace with one recorded Cluster.
type stage struct {
	*management
	t               *testing.T
	namespace, name string
}

// play stores objects in a new namespace, with the ClusterClasses that the recordings name.
func (m *management) play(t *testing.T, objects []unstructured.Unstructured) stage {
	t.Helper()
	m.namespaces++
	s := stage{management: m, t: t, namespace: fmt.Sprintf("n%d", m.namespaces), name: objects[0].GetName()}
	m.CreateNamespace(t, s.namespace)
	for _, o := range append(objects, recording(t, "clusterclass")...) {
		s.create(o)
	}
	s.add("ClusterClass", "basic", nil, nil)
	s.add("ClusterClass", "strict", nil, nil)
	return s
}

func (s stage) create(o unstructured.Unstructured) {
	s.t.Helper()
	in, generation := s.collection(o.GetKind(), s.namespace), o.GetGeneration()
	o.SetAPIVersion(in.Group + "/" + in.Version)
	o.SetNamespace(s.namespace)
	o.SetResourceVersion("")
	s.Must(s.t, http.MethodPost, kubetest.Path(in), asJSON(s.t, o.Object), nil)
	// The server counts generations itself, so the spec is changed until the count is the recorded one.
	for n := int64(1); n < generation; n++ {
		s.Must(s.t, http.MethodPatch, kubetest.Path(in)+"/"+o.GetName(), fmt.Sprintf(`{"spec": {"edits": %d}}`, n), nil)
	}
	if status, found := o.Object["status"]; found {
		s.SetStatus(s.t, in, o.GetName(), asJSON(s.t, status))
	}
}

func (s stage) add(kind, name string, labels map[string]string, spec map[string]any) {
	s.t.Helper()
	o := unstructured.Unstructured{Object: map[string]any{"kind": kind, "spec": spec}}
	o.SetName(name)
	o.SetLabels(labels)
	s.create(o)
}

// addMachine gives the Cluster one with these labels, which have no value.
func (s stage) addMachine(name, version string, marks ...string) {
	s.t.Helper()
	labels := map[string]string{"cluster.x-k8s.io/cluster-name": s.name}
	for _, mark := range marks {
		labels[mark] = ""
	}
	s.add("Machine", name, labels, map[string]any{"version": version})
}

func (s stage) path() string {
	return kubetest.Path(s.collection("Cluster", s.namespace)) + "/" + s.name
}

func (s stage) stored() *unstructured.Unstructured {
	s.t.Helper()
	o := &unstructured.Unstructured{}
	s.Must(s.t, http.MethodGet, s.path(), "", o)
	return o
}

func (s stage) target() string {
	s.t.Helper()
	target, _, _ := unstructured.NestedString(s.stored().Object, "spec", "topology", "version")
	return target
}

// fleet has the Cluster at its slot, with newer versions on offer.
func (s stage) fleet(now *time.Time) *fleet {
	s.t.Helper()
	kubeconfig := fmt.Sprintf(`{"current-context": "m", "contexts": [{"name": "m", "context": {"cluster": "m", "user": "m"}}],
		"clusters": [{"name": "m", "cluster": {"server": %q, "certificate-authority": %q}}], "users": [{"name": "m", "user": {"token": %q}}]}`,
		s.URL, s.CAFile, s.token)
	return newFleet(s.t, kube.NewPool("drover", s.Getenv), func() time.Time { return *now }, kubeconfig, `
clusters:
- clusterApi: {kubeconfig: KUBECONFIG, namespace: `+s.namespace+`}
  versions: [1.32.5, v1.33.2, 1.34.0, 1.35.0]
  upgradePolicy: {workloads: [web], schedule: 0 9 * * *, conditions: {soakDays: 0}}
`)
}

// wantWrite checks what drover has patched since the last call; "" is nothing.
func (s stage) wantWrite(target string) {
	s.t.Helper()
	patches := s.Requests(s.t)["patch clusters "+s.namespace]
	if target == "" && patches > 0 || target != "" && s.target() != target {
		s.t.Errorf("after %d patches the target is %s; the write should be %q", patches, s.target(), target)
	}
}
