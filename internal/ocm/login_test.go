package ocm

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/oauth"
)

// loadFrom loads a login from a new home folder with these files and variables.
func loadFrom(t *testing.T, files, env map[string]string) (Login, error) {
	home := t.TempDir()
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return LoadLogin(func(name string) string {
		if name == "HOME" {
			return home
		}
		return env[name]
	})
}

func TestLoginComesFromTheTokenOrTheFile(t *testing.T) {
	type vars = map[string]string
	offline := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"typ":"OFFLINE"}`)) + ".sig"
	const stored = `{"url":"stage","token_url":"http://sso.test","client_id":"cli","client_secret":"s","refresh_token":"r"}`
	const staging = "https://api.stage.openshift.com"
	fromFile := oauth.Credentials{TokenURL: "http://sso.test", ClientID: "cli", ClientSecret: "s", RefreshToken: "r"}
	for name, tc := range map[string]struct {
		files, env vars
		want       Login
	}{
		"file": {vars{".ocm.json": stored, ".config/ocm/ocm.json": "{}"}, nil, Login{staging, "staging", fromFile}},
		"URL": {
			vars{".config/ocm/ocm.json": stored, "Library/Application Support/ocm/ocm.json": stored},
			vars{"OCM_URL": "http://127.0.0.1:8000/"}, Login{"http://127.0.0.1:8000", "127.0.0.1:8000", fromFile},
		},
		"token wins": {
			vars{".ocm.json": stored}, vars{"OCM_TOKEN": offline + "\n"},
			Login{staging, "staging", oauth.Credentials{TokenURL: "http://sso.test", ClientID: "cli", RefreshToken: offline}},
		},
		"token alone": {
			nil, vars{"OCM_TOKEN": "opaque", "OCM_KEYRING": "pass"},
			Login{"https://api.openshift.com", "production", oauth.Credentials{AccessToken: "opaque"}},
		},
	} {
		if got, err := loadFrom(t, tc.files, tc.env); err != nil || got != tc.want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadLoginSaysWhatIsWrong(t *testing.T) {
	for _, tc := range []struct {
		file, variable, want string
		absent               bool
	}{
		{`{"url":"staging"}`, "", "run `ocm login`", true},
		{`{"access_token":"a"}`, "OCM_KEYRING", "cannot read the keyring", true},
		{`{"access_token":"a"}`, "OCM_URL", "must be production", false},
		{"{\n\"access_token\":hunter2}", "", ".ocm.json:2: not the JSON", false},
	} {
		_, err := loadFrom(t, map[string]string{".ocm.json": tc.file}, map[string]string{tc.variable: "other"})
		if err == nil || !strings.Contains(err.Error(), tc.want) || errors.Is(err, ErrNoLogin) != tc.absent {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}
