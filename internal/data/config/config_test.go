package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func load(t *testing.T, text string) (*File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestReadsAWindowsFileWithUnknownTables(t *testing.T) {
	f, err := load(t, "\ufeff[graphql]\r\nserver = \"http://127.0.0.1/graphql\"\r\ntoken = 'Basic x'\r\n[other]\r\na = [1]\r\n")
	if err != nil || f.GraphQL != (GraphQL{Server: "http://127.0.0.1/graphql", Token: "Basic x"}) {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestOnlyAnEmptyPathMeansNoFile(t *testing.T) {
	if f, err := Load(""); err != nil || f.GraphQL != (GraphQL{}) {
		t.Errorf("got %+v, %v", f, err)
	}
	if _, err := Load(filepath.Join(t.TempDir(), "absent.toml")); err == nil {
		t.Error("a missing file passed")
	}
}

func TestErrorsNameThePlaceButNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"[a]\nkey = hunter2\n":                 "config.toml:2: not valid TOML",
		"[a]\nk = 'x'\nk = 'hunter2'\n":        "config.toml:3: not valid TOML",
		"[graphql]\ntoken = ['hunter2']\n":     "graphql.token must be a quoted string",
		"graphql = 'hunter2'\n":                "graphql must be a table",
		strings.Repeat("hunter2.", 40) + "a=1": "config.toml:1: keys and lists are nested more than 32 deep",
		strings.Repeat("#", maxSize+1):         "larger than 1 MiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
