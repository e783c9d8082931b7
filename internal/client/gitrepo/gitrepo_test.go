package gitrepo

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"drover/internal/sim/gittest"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want an error with %q and no secret", err, text)
	}
}

func TestOneRequestResolvesBranchesThenTags(t *testing.T) {
	server := gittest.Start(t, gittest.Options{Token: "s3cret"})
	repo := server.Create(t, "acme/shop")
	first := repo.Push(t, "main", map[string]string{"a": "1"})
	second := repo.Push(t, "main", map[string]string{"dir/b": "2"})
	repo.Tag(t, "v1", first)
	repo.Tag(t, "main", first)
	for _, url := range []string{repo.URL, repo.URL + ".git", repo.URL + "/"} {
		refs, err := New("", nil).Refs(t.Context(), url, Auth{Token: "s3cret\n"})
		if n := server.Requests()["acme/shop"]; err != nil || n != 1 {
			t.Fatalf("%s: %d requests, %v", url, n, err)
		}
		for ref, want := range map[string]string{"main": second, "v1": first, first: first} {
			if got, err := refs.Resolve(ref); got != want {
				t.Errorf("%s is %s, %v; want %s", ref, got, err, want)
			}
		}
		_, err = refs.Resolve("mian")
		wantError(t, err, `did you mean "main"`)
	}
}

func TestFailuresSayWhatToCheck(t *testing.T) {
	server, client := gittest.Start(t, gittest.Options{Token: "right"}), New("", nil)
	repo := server.Create(t, "empty")
	_, err := client.Refs(t.Context(), repo.URL, Auth{})
	wantError(t, err, "it needs a token")
	_, err = client.Refs(t.Context(), repo.URL, Auth{Token: "s3cret"})
	wantError(t, err, "401 Unauthorized: check the URL, and that the token")
	_, err = client.Refs(t.Context(), server.URL+"/none", Auth{Token: "right"})
	wantError(t, err, "404 Not Found")
	if refs, err := client.Refs(t.Context(), repo.URL, Auth{Token: "right"}); err != nil || len(refs.Branches) > 0 {
		t.Errorf("an empty repository gives %v, %v", refs, err)
	}
}

func TestPassingFailureIsRetried(t *testing.T) {
	server := gittest.Start(t, gittest.Options{})
	commit := server.Create(t, "shop").Push(t, "main", nil)
	var calls atomic.Int32
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := map[int32]int{1: 503, 2: 429}[calls.Add(1)]; status != 0 {
			w.WriteHeader(status)
			return
		}
		server.ServeHTTP(w, r)
	}))
	defer flaky.Close()
	if refs, err := New("", nil).Refs(t.Context(), flaky.URL+"/shop", Auth{}); refs.Branches["main"] != commit {
		t.Errorf("got %v, %v", refs, err)
	}
}

func TestTokenFollowsARedirectOnlyOnItsHost(t *testing.T) {
	server := gittest.Start(t, gittest.Options{Token: "s3cret"})
	server.Create(t, "shop")
	mux := http.NewServeMux()
	mux.Handle("/", server)
	mux.Handle("/renamed/", http.RedirectHandler("/shop/info/refs?service=git-upload-pack", http.StatusMovedPermanently))
	mux.Handle("/moved/", http.RedirectHandler(server.URL+"/shop/info/refs?service=git-upload-pack", http.StatusMovedPermanently))
	front := httptest.NewServer(mux)
	defer front.Close()
	if _, err := New("", nil).Refs(t.Context(), front.URL+"/renamed", Auth{Token: "s3cret"}); err != nil {
		t.Error(err)
	}
	_, err := New("", nil).Refs(t.Context(), front.URL+"/moved", Auth{Token: "s3cret"})
	wantError(t, err, "401")
}

func TestHTTPSNeedsATrustedCertificateOrPlainLoopback(t *testing.T) {
	server := gittest.Start(t, gittest.Options{})
	repo := server.Create(t, "shop")
	secure := httptest.NewUnstartedServer(server)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	_, err := New("", nil).Refs(t.Context(), secure.URL+"/shop", Auth{})
	wantError(t, err, "certificate")

	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	client := New("", func(name string) string { return map[string]string{"SSL_CERT_FILE": file}[name] })
	for _, url := range []string{secure.URL + "/shop", strings.Replace(repo.URL, "http:", "https:", 1)} {
		if _, err := client.Refs(t.Context(), url, Auth{}); err != nil {
			t.Error(err)
		}
	}
}

func TestUnsafeURLsAreRefused(t *testing.T) {
	for url, want := range map[string]string{
		"http://git.example/a": "use https", "ssh://git.example/a": "use https", "file:///srv/a": "must look like",
		"git@git.example:a": "must look like", "https://u:s3cret@git.example/a": "holds credentials", "https://git.example/a?t=s3cret": "must look like",
	} {
		_, err := parseURL(url)
		wantError(t, err, want)
	}
}

func TestOnlyACompleteListOfRefsCounts(t *testing.T) {
	whole := "001e# service=git-upload-pack\n0000003d" + strings.Repeat("a", 40) + " refs/heads/main\n0000"
	if refs, err := parseRefs([]byte(whole)); err != nil || len(refs.Branches) != 1 {
		t.Fatalf("got %v, %v", refs, err)
	}
	for n := range len(whole) {
		_, err := parseRefs([]byte(whole[:n]))
		wantError(t, err, "complete list")
	}
	_, err := parseRefs([]byte("<html>Sign in</html>"))
	wantError(t, err, "not a Git server's")
}

func TestHostIgnoresCaseAndTheUsualPort(t *testing.T) {
	for url, want := range map[string]string{"https://Git.Example:443/a": "git.example", "https://git.example:8443/a": "git.example:8443", "a/b": ""} {
		if got := Host(url); got != want {
			t.Errorf("Host(%s) = %q", url, got)
		}
	}
}
