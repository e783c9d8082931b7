package datarepo_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
)

func TestAnotherFileIsFoundFromTheTopOfTheRepositoryOrOfTheData(t *testing.T) {
	for _, test := range []struct{ data, marker, other, file string }{
		{"ops/drover", ".git", "clusters/a.yml", "clusters/a.yml"},
		{"ops/drover", ".git", "/clusters/a.yml", "ops/drover/clusters/a.yml"},
		{"checkout/data", "README", "clusters/a.yml", "checkout/clusters/a.yml"},
		{"flat", "README", "clusters/a.yml", "flat/clusters/a.yml"},
	} {
		top := t.TempDir()
		for _, name := range []string{test.marker, test.file} {
			path := filepath.Join(top, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		edit := datarepo.Edit{
			Doc:   &appinterface.Doc{Path: "/fleets/edge.yml", File: filepath.Join(top, test.data, "fleets/edge.yml"), Local: true},
			Other: test.other, Apply: func([]byte) ([]byte, error) { return []byte("edited"), nil },
		}
		_, err := datarepo.WorkingTree().Propose(t.Context(), datarepo.Change{Edits: []datarepo.Edit{edit}})
		if got, _ := os.ReadFile(filepath.Join(top, test.file)); err != nil || string(got) != "edited" {
			t.Errorf("%+v: the file has %q, and the error is %v", test, got, err)
		}
	}
}
