package secret

import (
	"maps"
	"os"
	"strings"
	"testing"

	"drover/internal/data/config"
)

func reader(t *testing.T) Reader {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("config.toml", []byte("[secrets.ocm]\ntoken = 'aGk='\nport = 5\n[secrets.ocm.inner]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := config.Load("config.toml")
	if err != nil {
		t.Fatal(err)
	}
	return FromConfig(file)
}

func TestConfigIgnoresVersionAndFormat(t *testing.T) {
	got, err := reader(t).Read(t.Context(), Ref{Path: "secrets/ocm", Field: "token", Version: 3, Format: "base64"})
	if got != "aGk=" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadAllLeavesOutInnerTables(t *testing.T) {
	got, err := reader(t).ReadAll(t.Context(), Ref{Path: "secrets/ocm", Field: "all"})
	if err != nil || !maps.Equal(got, map[string]string{"token": "aGk=", "port": "5"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMissingSecretIsNamedWithAHint(t *testing.T) {
	r := reader(t)
	for ref, want := range map[Ref]string{
		{Path: "secrets/ocm", Field: "tokne"}:   `secret "secrets/ocm": config.toml has no value for the field "tokne" (did you mean "token"?)`,
		{Path: "secret/ocm", Field: "token"}:    `secret "secret/ocm": config.toml has no table "secret" (did you mean "secrets"?)`,
		{Path: "secrets/ocm/token", Field: "x"}: `secret "secrets/ocm/token": config.toml has no table "secrets.ocm.token"`,
	} {
		if _, err := r.Read(t.Context(), ref); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := FromConfig(&config.File{}).Read(t.Context(), Ref{Path: "a"}); err == nil || !strings.Contains(err.Error(), "--config") {
		t.Errorf("without a file: got %v", err)
	}
}
