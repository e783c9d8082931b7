// Package qontracttest has a bundler and a strict fake qontract-server, for tests.
package qontracttest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drover/internal/lib/yaml11"
)

// Commit is the git commit of every bundle that Bundle makes.
const Commit = "0123456789abcdef0123456789abcdef01234567"

// content is a bundle, less its schemas.
type content struct {
	Data      map[string]map[string]any `json:"data"`
	Commit    string                    `json:"git_commit"`
	Timestamp string                    `json:"git_commit_timestamp"`
	Resources map[string]map[string]any `json:"resources"`
}

// Bundle bundles dir/data and dir/resources as qontract-bundler does, added keys included, but validates nothing.
func Bundle(tb testing.TB, dir string) []byte {
	tb.Helper()
	c := content{Data: map[string]map[string]any{}, Resources: map[string]map[string]any{}, Commit: Commit, Timestamp: "1767225600"}
	for name, text := range readAll(tb, filepath.Join(dir, "data")) {
		if !slices.Contains([]string{".yml", ".yaml", ".json"}, path.Ext(name)) {
			continue
		}
		root, err := yaml11.Parse(text)
		if err != nil {
			tb.Fatalf("bundle %s: %v", name, err)
		}
		if file, ok := root.Value().(map[string]any); ok {
			identify(file)
			file["$file_sha256sum"] = sum(text)
			c.Data[name] = file
		}
	}
	for name, text := range readAll(tb, filepath.Join(dir, "resources")) {
		c.Resources[name] = map[string]any{"path": name, "content": string(text), "sha256sum": sum(text), "$schema": nil, "backrefs": []any{}}
	}
	bundle, err := json.Marshal(c)
	if err != nil {
		tb.Fatal(err)
	}
	return append(bundle, '\n')
}

// BundleFile writes the Bundle of dir to a temporary file, and returns its path.
func BundleFile(tb testing.TB, dir string) string {
	tb.Helper()
	file := filepath.Join(tb.TempDir(), "bundle.json")
	if err := os.WriteFile(file, Bundle(tb, dir), 0o600); err != nil {
		tb.Fatal(err)
	}
	return file
}

// identify marks every mapping in a list; the real bundler marks those with unique fields.
func identify(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			identify(member)
		}
	case []any:
		for _, item := range value {
			identify(item)
			if mapping, ok := item.(map[string]any); ok {
				mapping["__identifier"] = sum(fmt.Append(nil, mapping))
			}
		}
	}
}

func readAll(tb testing.TB, dir string) map[string][]byte {
	tb.Helper()
	files := map[string][]byte{}
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		return files
	}
	root := os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files["/"+name], err = fs.ReadFile(root, name)
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
