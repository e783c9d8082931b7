package registry

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"drover/internal/sim/registrytest"
)

func robot(password string) Credentials {
	return Credentials{fallback: login{registrytest.User, password}}
}

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want a failure with %q and no secret", err, text)
	}
}

func TestDigestTellsPresentMissingAndRefusedApart(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *registrytest.Registry{
		"docker-registry": registrytest.Start,
		"bearer tokens": func(t testing.TB) *registrytest.Registry {
			return &registrytest.StartFake(t, registrytest.Options{Private: true}).Registry
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, client, good := start(t), New("", nil), robot(registrytest.Password)
			want := server.Push(t, "acme/api", "v1")
			for _, image := range []string{"/acme/api:v1", "/acme/api@" + want} {
				if got, err := client.Digest(t.Context(), server.Host+image, good); got != want {
					t.Errorf("%s: %s, %v", image, got, err)
				}
			}
			for _, image := range []string{"/acme/api:v2", "/acme/web:v1"} {
				if _, err := client.Digest(t.Context(), server.Host+image, good); !errors.Is(err, ErrNotFound) {
					t.Errorf("%s: %v", image, err)
				}
			}
			_, err := client.Digest(t.Context(), server.Host+"/acme/api:v1", robot("wrong s3cret"))
			wantFailure(t, err, "check that the credentials")
			_, err = client.Digest(t.Context(), server.Host+"/acme/api:v1", Credentials{})
			wantFailure(t, err, "no credentials apply")
		})
	}
}

func TestOutageIsNeverAMissingImage(t *testing.T) {
	for _, fault := range []struct {
		step   registrytest.Step
		status int
	}{{registrytest.Ping, 404}, {registrytest.Token, 404}, {registrytest.Token, 500}, {registrytest.Manifest, 503}, {registrytest.Manifest, 403}} {
		t.Run(fmt.Sprint(fault), func(t *testing.T) {
			t.Parallel()
			server, client := registrytest.StartFake(t, registrytest.Options{Private: true}), New("", nil)
			server.Push(t, "api", "v1")
			server.Fail(fault.step, fault.status)
			_, err := client.Digest(t.Context(), server.Host+"/api:v1", robot(registrytest.Password))
			wantFailure(t, err, fmt.Sprint("the answer is ", fault.status))
			server.Fail(fault.step, 0)
			if _, err := client.Digest(t.Context(), server.Host+"/api:v1", robot(registrytest.Password)); err != nil {
				t.Errorf("after the outage: %v", err)
			}
		})
	}
}

func TestLoginIsSharedAndRenewed(t *testing.T) {
	server, client := registrytest.StartFake(t, registrytest.Options{Private: true}), New("", nil)
	server.Push(t, "api", "v1")
	lookUp := func() error {
		_, err := client.Digest(t.Context(), server.Host+"/api:v1", robot(registrytest.Password))
		return err
	}
	succeed := func() {
		if err := lookUp(); err != nil {
			t.Error(err)
		}
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(succeed)
	}
	group.Wait()
	if got := fmt.Sprint(server.Requests()); got != "map[manifest:8 ping:1 token:1]" {
		t.Errorf("requests: %s", got)
	}
	server.ExpireTokens()
	succeed()
	server.ExpireTokens()
	server.Fail(registrytest.Token, http.StatusNotFound)
	wantFailure(t, lookUp(), "the answer is 404")
}

func TestWithoutADigestHeaderOnlyAManifestCounts(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/manifest") {
			w.Header().Set("Content-Type", "application/vnd.oci.image.index.v1+json")
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	image := server.Listener.Addr().String() + "/api:"
	if got, err := New("", nil).Digest(t.Context(), image+"manifest", Credentials{}); !strings.HasPrefix(got, "sha256:44136fa355b3678a") {
		t.Errorf("got %s, %v", got, err)
	}
	_, err := New("", nil).Digest(t.Context(), image+"page", Credentials{})
	wantFailure(t, err, "not a manifest")
}

func TestLoginIsTheNarrowestThatFits(t *testing.T) {
	auth := func(pair string) string { return base64.StdEncoding.EncodeToString([]byte(pair)) }
	fields := map[string]string{"user": "rest", "token": "t", dockerConfigField: fmt.Sprintf(
		`{"auths": {"r.example/acme": {"auth": %q}, "https://r.example/": {"auth": %q}, "r.example/late": {"auth": %q}}}`, auth("org:a:b"), auth("host:c"), auth("late:d"))}
	for _, c := range []struct{ url, image, want string }{
		{"", "r.example/acme/api:v1", "org a:b"},
		{"", "r.example/acme:v1", "org a:b"},
		{"", "r.example/acme2/api", "host c"},
		{"", "r.example/late/api", "late d"},
		{"", "r.example.other/acme/api", "rest t"},
		{"", "r.example:5000/acme/api", "rest t"},
		{"r.example", "r.example/acme/api", "org a:b"},
		{"r.example", "other.example/api", " "},
		{"https://other.example", "r.example/acme/api", " "},
	} {
		fields["url"] = c.url
		credentials, warning, err := ParseCredentials(fields)
		if got := credentials.loginFor(repositoryOf(t, c.image)); err != nil || warning != "" || got.user+" "+got.password != c.want {
			t.Errorf("%v: got %v, %q, %v", c, got, warning, err)
		}
	}
}

func TestBadSecretsAreNamedButNotQuoted(t *testing.T) {
	for _, config := range []string{"s3cret", `{}`, `{"auths": ["s3cret"]}`, `{"auths": {"r": {"auth": "s3cret"}}}`} {
		_, _, err := ParseCredentials(map[string]string{dockerConfigField: config})
		wantFailure(t, err, dockerConfigField)
	}
	if _, warning, err := ParseCredentials(map[string]string{"password": "s3cret"}); err != nil || !strings.Contains(warning, "anonymously") {
		t.Errorf("got %q, %v", warning, err)
	}
	if text := fmt.Sprintf("%v %#v", robot("s3cret"), robot("s3cret")); strings.Contains(text, "s3cret") {
		t.Error(text)
	}
}

func repositoryOf(t *testing.T, image string) name.Repository {
	t.Helper()
	ref, err := name.ParseReference(image)
	if err != nil {
		t.Fatal(err)
	}
	return ref.Context()
}

func TestKeysMatchHoweverTheyAreSpelt(t *testing.T) {
	for _, c := range []struct {
		key, image string
		matches    bool
	}{
		{"https://r.example/v1/", "r.example/acme/api", true},
		{"r.example/v2/", "r.example/acme/api", true},
		{"https://r.example/v2/acme", "r.example/acme/api", true},
		{"R.example:443", "r.example/acme/api", true},
		{"https://index.docker.io/v1/", "docker.io/acme/api", true},
		{"docker.io/acme", "acme/api", true},
		{"registry-1.docker.io", "nginx", true},
		{"https://r.example/v2/acme", "r.example/other/api", false},
		{"https://r.example/v1/", "r.example:5000/acme/api", false},
		{"https://index.docker.io/v1/", "r.example/acme/api", false},
	} {
		config := fmt.Sprintf(`{"auths": {"r.example/acme/api": {}, %q: {"username": "u", "password": "p"}}}`, c.key)
		credentials, _, err := ParseCredentials(map[string]string{dockerConfigField: config})
		if got := credentials.loginFor(repositoryOf(t, c.image)); err != nil || (got.user == "u") != c.matches {
			t.Errorf("%v: got %v, %v", c, got, err)
		}
	}
}

func TestARegistryWithoutHeadIsAskedWithGet(t *testing.T) {
	for _, status := range []int{400, 403, 405, 501} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodHead:
				w.WriteHeader(status)
			case strings.HasSuffix(r.URL.Path, "/missing"):
				w.WriteHeader(http.StatusNotFound)
			default:
				w.Header().Set("Content-Type", "application/vnd.oci.image.index.v1+json")
				_, _ = io.WriteString(w, "{}")
			}
		}))
		t.Cleanup(server.Close)
		client, image := New("", nil), server.Listener.Addr().String()+"/api:"
		if got, err := client.Digest(t.Context(), image+"built", Credentials{}); !strings.HasPrefix(got, "sha256:44136fa355b3678a") {
			t.Errorf("%d: got %s, %v", status, got, err)
		}
		if _, err := client.Digest(t.Context(), image+"missing", Credentials{}); !errors.Is(err, ErrNotFound) {
			t.Errorf("%d: got %v", status, err)
		}
	}
}
