package capi

import (
	"testing"

	"drover/internal/lib/version"
)

func FuzzAnEditedManifestHasTheNewVersion(f *testing.F) {
	f.Add([]byte("kind: Namespace\n---\n" + clusterText("name: one, namespace: tenants", "'v1.32.0' # pinned")))
	f.Fuzz(func(t *testing.T, text []byte) {
		name := key{"tenants", "one"}
		m, err := openManifest(text, name)
		if err != nil {
			return
		}
		edited, err := m.with(version.MustParse("1.33.2"))
		if err != nil {
			return
		}
		if m, err = openManifest(edited, name); err != nil || textAt(m.cluster, "spec", "topology", "version") != "v1.33.2" {
			t.Errorf("%v in:\n%s", err, edited)
		}
	})
}
