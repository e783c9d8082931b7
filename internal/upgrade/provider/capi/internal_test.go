package capi

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"drover/internal/lib/version"
)

func clusterText(metadata, version string) string {
	return "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {" + metadata + "}\nspec:\n  topology:\n    version: " + version + "\n"
}

func TestOnlyTheRightClustersVersionIsEdited(t *testing.T) {
	// HERE is the one version that must change.
	right := clusterText("name: one, namespace: tenants", "HERE")
	crowd := "# Tenants\n---\n" + clusterText("name: one, namespace: other", "v1.32.0") + "--- # a namesake\n" +
		strings.Replace(clusterText("name: one, namespace: tenants", "v1.32.0"), "cluster.x-k8s.io", "postgresql.cnpg.io", 1) + "---\n" +
		clusterText("name: one", "v1.32.0") + "---\n---\n" + right + "    note: |\n      ---\n---\n" + clusterText("name: two, namespace: tenants", "v1.32.0")
	for name, file := range map[string]string{
		"alone":               right,
		"without a namespace": clusterText("name: one", "'HERE' # pinned"),
		"among others":        crowd,
		"with a BOM and CRLF": "\uFEFF" + strings.ReplaceAll(crowd, "\n", "\r\n"),
		"with no last break":  strings.TrimSuffix("kind: Namespace\n---\n"+right, "\n"),
		"in a List of JSON": `{"kind": "List", "items": [{"kind": "Secret"}, {"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Cluster",
			"metadata": {"name": "one"}, "spec": {"topology": {"version": "HERE"}}}]}`,
	} {
		m, err := openManifest([]byte(strings.Replace(file, "HERE", "v1.32.0", 1)), key{"tenants", "one"})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got, err := m.with(version.MustParse("1.33.2"))
		if err != nil || string(got) != strings.Replace(file, "HERE", "v1.33.2", 1) {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}

func TestAManifestThatCannotBeEditedSaysWhy(t *testing.T) {
	right := clusterText("name: one", "v1.32.0")
	for file, want := range map[string]string{
		"": "it has no Cluster tenants/one",
		clusterText("name: one, namespace: other", "v1.32.0"):                   "it has no Cluster tenants/one",
		right + "---\n" + right:                                                 "twice, on lines 1 and 8",
		right + "---\na: b: c\n":                                                "line 8",
		"---\n---\n" + clusterText("name: one", "1.32"):                         `line 3: the spec.topology.version of Cluster tenants/one is "1.32"`,
		"---\n---\n" + clusterText("name: one", "&v v1.32.0") + "  other: *v\n": "line 8",
	} {
		m, err := openManifest([]byte(file), key{"tenants", "one"})
		if err == nil {
			_, err = m.with(version.MustParse("1.33.2"))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, and lacks %q, for:\n%s", err, want, file)
		}
	}
}

func TestAVendorsSuffixIsNoOtherVersion(t *testing.T) {
	for _, test := range []struct{ target, machine, want string }{
		{"v1.31.2", "v1.31.2-eks-7f9249a", "1.31.2"},
		{"v1.32.0", "v1.31.2-eks-7f9249a", "1.31.2"},
		{"v1.31.2+rke2r1", "v1.31.2+rke2r1", "1.31.2+rke2r1"},
		{"v1.33.0", "v1.33.0-rc.1", "1.33.0-rc.1"},
		{"v1.31.2-gke.200", "v1.31.2-gke.100", "1.31.2-gke.100"},
		{"v1.31.2", "1.31", ""},
	} {
		c := &cluster{target: parse(test.target)}
		if got := c.release(test.machine).String(); got != test.want {
			t.Errorf("with the target %s, %s is %q", test.target, test.machine, got)
		}
	}
}

func TestEachSignOfGitOpsIsEnough(t *testing.T) {
	recorded, err := os.ReadFile("testdata/gitops-owned.json")
	if err != nil {
		t.Fatal(err)
	}
	const flux, apply = "kustomize-controller", "Apply"
	for _, test := range []struct{ manager, operation, label, annotation, want string }{
		{flux, apply, "", "", "Flux"},
		{"argocd-controller", "Update", "", "", "Argo CD"},
		{"terraform", apply, "", "", "the server-side apply of terraform"},
		{"drover", "Update", "kustomize.toolkit.fluxcd.io/name", "", "Flux"},
		{"drover", "Update", "helm.toolkit.fluxcd.io/name", "", "Flux"},
		{"drover", "Update", "", "argocd.argoproj.io/tracking-id", "Argo CD"},
		{"kubectl-create", "Update", "app.kubernetes.io/instance", "", ""},
	} {
		var list struct{ Items []object }
		if err := json.Unmarshal(recorded, &list); err != nil {
			t.Fatal(err)
		}
		o := &list.Items[0]
		meta := &o.Metadata
		meta.Labels, meta.Annotations = map[string]string{test.label: "x"}, map[string]string{test.annotation: "x"}
		meta.ManagedFields[0].Manager, meta.ManagedFields[0].Operation = test.manager, test.operation
		// This one owns other fields.
		meta.ManagedFields[1].Manager, meta.ManagedFields[1].Operation = flux, apply
		if got := o.gitOpsOwner(); got != test.want {
			t.Errorf("%+v: the owner is %q", test, got)
		}
	}
}
