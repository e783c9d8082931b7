package appinterface_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/data/appinterface"
)

func TestOneFileIsADatafileOrABundle(t *testing.T) {
	const schema = "/drover/fleet-1.yml"
	dir := t.TempDir()
	for _, c := range []struct{ name, text, want string }{
		{"neighbour.yml", "$schema: " + schema, "/neighbour.yml local"},
		{"fleet.YAML", "\uFEFF# Stores\r\n$schema: " + schema, "/fleet.YAML local"},
		{"flow.yml", `{"$schema": "` + schema + `"}`, "/flow.yml local"},
		{"bundle.yml", `{"data": {"/a.yml": {"$schema": "` + schema + `"}}}`, "/a.yml bundled"},
		{"empty.yml", "", "empty.yml is empty"},
	} {
		path := filepath.Join(dir, c.name)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		tree, err := appinterface.File(path).Load(t.Context(), schema)
		got := fmt.Sprint(err)
		if err == nil && len(tree.Docs(schema)) == 1 {
			doc := tree.Docs(schema)[0]
			got = doc.Path + map[bool]string{true: " local", false: " bundled"}[doc.Local]
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
