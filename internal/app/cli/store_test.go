package cli

import (
	"bytes"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"drover/internal/sim/testenv"
)

func TestSettingsChooseTheStoreAndNeverFallBack(t *testing.T) {
	testenv.Isolate(t)
	t.Chdir(t.TempDir())
	backend := s3mem.New()
	if err := backend.CreateBucket("fleet"); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	defer server.Close()
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "key")

	const head = "$schema: /app-interface/app-interface-settings-1.yml\n"
	const bucket = "state: {provider: s3, bucket: fleet, region: r1, credentials: {path: secrets/s3}}\n"
	for name, text := range map[string]string{
		"in/aus/org": "{}", "config.toml": "[secrets.s3]\naws_access_key_id = 'id'\naws_secret_access_key = 'key'\n",
		"good/s.yml": head + "vault: false\n" + bucket, "vault/s.yml": head + "vault: true\n" + bucket,
		"unsure/s.yml": head + "vault: perhaps\n" + bucket, "broken/s.yml": head + "vault: [\n",
		"nameless/s.yml": bucket, "nameless/other.yml": "$schema: /other-1.yml\n",
		"emptied/settings.yml": "", "emptied/other.yml": "$schema: /other-1.yml\n",
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		args, want string
		code       int
	}{
		{"state import in --config config.toml --data good", "State: s3://fleet", 0},
		{"state export out --state s3://fleet", "Exported 1 document", 0},
		{"state import in --config config.toml --data vault", "VAULT_SERVER", 1},
		{"state import in --config config.toml --data unsure", "s.yml:2", 1},
		{"state import in --data broken", "cannot be read", 1},
		{"state import in --data nameless", "may be the settings", 1},
		{"state import in --data emptied", "may be the settings", 1},
		{"state unlock upgrades/prod/shop", "there is no state", 1},
		{"state import in --state s3://fleet/path", "with no path", 2},
		{"validate --data unsure", "s.yml:2", 1},
		{"validate --data vault", "No errors", 0},
	} {
		var out bytes.Buffer
		env := Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out, Getenv: os.Getenv, Now: time.Now}
		if code := Main(t.Context(), strings.Fields(step.args), env); code != step.code || !strings.Contains(out.String(), step.want) {
			t.Errorf("%s: exit %d, want %d and %q in:\n%s", step.args, code, step.code, step.want, &out)
		}
	}
	if _, err := os.Stat(os.Getenv("XDG_STATE_HOME")); err == nil {
		t.Error("the default file was made")
	}
}
