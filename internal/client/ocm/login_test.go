package ocm

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/client/oauth"
	"drover/internal/client/outbound"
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
	offline := jwt(`{"typ":"OFFLINE"}`)
	const stored = `{"url":"stage","token_url":"http://sso.test","client_id":"cli","client_secret":"s","refresh_token":"r","scopes":["openid","api.ocm"],"insecure":true}`
	const staging = "https://api.stage.openshift.com"
	fromFile := oauth.Credentials{
		TokenURL: "http://sso.test", ClientID: "cli", ClientSecret: "s", RefreshToken: "r", Scope: "openid api.ocm", Insecure: true, Remedy: renewLogin,
	}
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
			Login{staging, "staging", oauth.Credentials{TokenURL: "http://sso.test", ClientID: "cli", RefreshToken: offline, Insecure: true, Remedy: renewToken}},
		},
		"token alone": {
			nil, vars{"OCM_TOKEN": "opaque", "OCM_KEYRING": "pass"},
			Login{"https://api.openshift.com", "production", oauth.Credentials{AccessToken: "opaque", Remedy: renewToken}},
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
		{strings.Repeat(" ", maxLoginBytes+1), "", ".ocm.json is larger than 1 MiB", false},
	} {
		_, err := loadFrom(t, map[string]string{".ocm.json": tc.file}, map[string]string{tc.variable: "other"})
		if err == nil || !strings.Contains(err.Error(), tc.want) || errors.Is(err, ErrNoLogin) != tc.absent {
			t.Errorf("%.80q: got %v, want %q", tc.file, err, tc.want)
		}
	}
}

func jwt(claims string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".sig"
}

// signOn is a gateway and its token URL. It grants only to the form that is wanted, and takes only what it granted.
func signOn(wanted string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		form, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/token" && strings.Contains(string(form), wanted):
			fmt.Fprint(w, `{"access_token":"granted"}`)
		case r.URL.Path == "/token":
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		case r.Header.Get("Authorization") == "Bearer granted":
			fmt.Fprint(w, `{"id":"me"}`)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
}

// callAs makes one call with a login file that has these fields, and with OCM_TOKEN.
func callAs(t *testing.T, server *httptest.Server, limiter *Limiter, fields, token string) error {
	file := fmt.Sprintf(`{"url":"%[1]s","token_url":"%[1]s/token",%[2]s}`, server.URL, fields)
	login, err := loadFrom(t, map[string]string{".ocm.json": file}, map[string]string{"OCM_TOKEN": token})
	if err != nil {
		t.Fatal(err)
	}
	_, err = New(Config{URL: login.URL, Credentials: login.Credentials, Limiter: limiter}).CurrentAccount(t.Context())
	return err
}

func TestLoginAsksAsItsOwnClientAndForItsScopes(t *testing.T) {
	for _, tc := range []struct{ fields, token, wanted string }{
		{`"client_id":"ocm-cli"`, jwt(`{"typ":"Offline","azp":"cloud-services"}`), "client_id=cloud-services&"},
		{`"client_id":"ocm-cli"`, "an.encrypted.token.names.nobody", "client_id=ocm-cli&"},
		{`"client_id":"robot","client_secret":"s","scopes":["openid","api.ocm"]`, "", "scope=openid+api.ocm"},
	} {
		server := httptest.NewServer(signOn(tc.wanted))
		if err := callAs(t, server, nil, tc.fields, tc.token); err != nil {
			t.Errorf("%+v: %v", tc, err)
		}
		server.Close()
	}
}

func TestLapsedLoginSaysHowToRenewIt(t *testing.T) {
	server := httptest.NewServer(signOn("nothing will do"))
	defer server.Close()
	expired, offline := jwt(`{"exp":1}`), jwt(`{"typ":"Offline"}`)
	for _, tc := range []struct{ fields, token, remedy string }{
		{`"refresh_token":"` + offline + `"`, "", renewLogin},
		{`"access_token":"` + expired + `"`, "", renewLogin},
		{`"access_token":"revoked"`, "", renewLogin},
		{`"access_token":"granted"`, offline, renewToken},
		{`"access_token":"granted"`, expired, renewToken},
		{`"access_token":"granted"`, "revoked", renewToken},
	} {
		if err := callAs(t, server, nil, tc.fields, tc.token); err == nil || !strings.HasSuffix(err.Error(), tc.remedy) {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestOnlyAnInsecureLoginTrustsAnUnknownCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(signOn("refresh_token=r"))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	shared := NewLimiter(1)
	if err := callAs(t, server, shared, `"refresh_token":"r","insecure":true`, ""); err != nil {
		t.Error(err)
	}
	if err := callAs(t, server, shared, `"refresh_token":"r"`, ""); !outbound.Untrusted(err) {
		t.Errorf("got %v", err)
	}
}
