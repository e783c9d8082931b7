package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/data/config"
	"drover/internal/sim/testenv"
)

type object = map[string]any

// realVault is a Vault in development mode, behind a proxy that counts requests and can fail them.
type realVault struct {
	direct, url   string
	logins, reads atomic.Int32
	down          atomic.Bool
	hideMounts    atomic.Bool
	// lagging refuses one request, as a replica does that is behind.
	lagging atomic.Bool
}

func startVault(t *testing.T) *realVault {
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	process := testenv.Start(t, "vault", nil, "server", "-dev", "-dev-root-token-id=root", "-dev-listen-address="+address, "-dev-no-store-token")
	process.WaitFor(t, func() bool { return strings.Contains(process.Output(), "Root Token") })

	v := &realVault{direct: "http://" + address}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case v.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case v.lagging.Swap(false):
			w.WriteHeader(http.StatusPreconditionFailed)
			return
		case v.hideMounts.Load() && strings.Contains(path, "/sys/"):
			w.WriteHeader(http.StatusNotFound)
			return
		case strings.HasSuffix(path, "/login"):
			v.logins.Add(1)
		case strings.Contains(path, "/data/"):
			v.reads.Add(1)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	v.url = proxy.URL

	v.write(t, "sys/mounts/old", object{"type": "kv"})
	v.write(t, "old/a b", object{"key": "aGk="})
	v.write(t, "sys/policies/acl/reader", object{"policy": `path "secret/data/ocm" { capabilities = ["read"] }`})
	v.write(t, "sys/auth/approle", object{"type": "approle"})
	v.write(t, "auth/approle/role/r", object{"token_policies": "reader", "token_ttl": "1h"})
	v.write(t, "auth/approle/role/r/role-id", object{"role_id": "the-role"})
	v.write(t, "auth/approle/role/r/custom-secret-id", object{"secret_id": "the-id"})
	v.write(t, "secret/data/ocm", object{"data": object{"key": "first"}})
	v.write(t, "secret/data/ocm", object{"data": object{"key": "second"}})
	return v
}

func (v *realVault) write(t *testing.T, path string, body object) {
	t.Helper()
	text, err := json.Marshal(body)
	must(t, err)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, v.direct+"/v1/"+path, bytes.NewReader(text))
	must(t, err)
	req.Header.Set("X-Vault-Token", "root")
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	if reply, _ := io.ReadAll(resp.Body); resp.StatusCode >= 300 {
		t.Fatalf("%s: %s %s", path, resp.Status, reply)
	}
}

func (v *realVault) asRoot() *Vault {
	return NewVault(config.Vault{Server: v.url, Token: "root"}, time.Now)
}

func wantCount(t *testing.T, what string, counter *atomic.Int32, want int32) {
	t.Helper()
	if got := counter.Load(); got != want {
		t.Errorf("%d %s, want %d", got, what, want)
	}
}

func latest() Ref { return Ref{Path: "secret/ocm", Field: "key"} }

func TestVault(t *testing.T) {
	v := startVault(t)
	for name, test := range map[string]func(*testing.T, *realVault){
		"both kinds of mount are read":                readsBothKinds,
		"a secret is read once per pass":              readsOncePerPass,
		"an outage is not remembered":                 forgetsOutage,
		"a login lasts until it ends or is revoked":   keepsLogin,
		"a refused login is not repeated at once":     pausesAfterRefusal,
		"a service account logs in, by a TokenReview": logsInByKubernetes,
	} {
		v.logins.Store(0)
		v.reads.Store(0)
		t.Run(name, func(t *testing.T) { test(t, v) })
	}
}

func readsBothKinds(t *testing.T, v *realVault) {
	for _, hidden := range []bool{true, false} {
		v.hideMounts.Store(hidden)
		r := v.asRoot().Pass()
		wantValue(t, r, latest(), "second")
		wantValue(t, r, Ref{Path: "secret/ocm", Field: "key", Version: 1}, "first")
		wantValue(t, r, Ref{Path: "old/a b", Field: "key", Version: 9, Format: "base64"}, "hi")
		wantFailure(t, r, Ref{Path: "secret/ocm", Field: "key", Version: 9}, "version 9: Vault answered 404")
		wantFailure(t, r, Ref{Path: "secret/ocm", Field: "keys"}, `did you mean "key"`)
		wantFailure(t, r, Ref{Path: "old/../secret/ocm", Field: "key"}, "MOUNT/NAME")
	}
}

func readsOncePerPass(t *testing.T, v *realVault) {
	ref := Ref{Path: "secret/rotated", Field: "key"}
	v.write(t, "secret/data/rotated", object{"data": object{"key": "before"}})
	vault := v.asRoot()
	pass := vault.Pass()
	var all sync.WaitGroup
	for range 16 {
		all.Go(func() { wantValue(t, pass, ref, "before") })
	}
	all.Wait()
	v.write(t, "secret/data/rotated", object{"data": object{"key": "after"}})
	wantValue(t, pass, ref, "before")
	wantCount(t, "reads", &v.reads, 1)
	wantValue(t, vault.Pass(), ref, "after")
}

func forgetsOutage(t *testing.T, v *realVault) {
	pass := v.asRoot().Pass()
	v.down.Store(true)
	wantFailure(t, pass, latest(), "503")
	v.down.Store(false)
	v.lagging.Store(true)
	wantValue(t, pass, latest(), "second")
}

func keepsLogin(t *testing.T, v *realVault) {
	now := time.Now()
	vault := NewVault(config.Vault{Server: v.url, RoleID: "the-role", SecretID: "the-id"}, func() time.Time { return now })
	pass := vault.Pass()
	wantCount(t, "logins before a read", &v.logins, 0)
	wantValue(t, pass, latest(), "second")
	wantFailure(t, vault.Pass(), Ref{Path: "secret/other", Field: "key"}, "permission denied")
	wantCount(t, "logins after a denial", &v.logins, 1)

	now = now.Add(time.Hour)
	wantValue(t, vault.Pass(), latest(), "second")
	wantCount(t, "logins after the expiry", &v.logins, 2)

	v.write(t, "auth/token/revoke", object{"token": vault.token})
	wantValue(t, vault.Pass(), latest(), "second")
	wantCount(t, "logins after a revocation", &v.logins, 3)
}

func pausesAfterRefusal(t *testing.T, v *realVault) {
	vault := NewVault(config.Vault{Server: v.url, RoleID: "the-role", SecretID: "hunter2"}, time.Now)
	for range 3 {
		wantFailure(t, vault.Pass(), latest(), "log in to Vault by approle: Vault answered 400")
	}
	wantCount(t, "logins", &v.logins, 1)
}

func logsInByKubernetes(t *testing.T, v *realVault) {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	jwt := encode(`{"alg":"RS256"}`) + "." + encode(fmt.Sprintf(`{"iss":"kubernetes/serviceaccount","nbf":1,"iat":1,"exp":%d,
		"kubernetes.io":{"namespace":"ns","serviceaccount":{"name":"drover","uid":"u1"}}}`, time.Now().Add(time.Hour).Unix())) + "." + encode("signature")
	reviewer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		valid := strings.HasSuffix(r.URL.Path, "/tokenreviews") && bytes.Contains(body, []byte(`"`+jwt+`"`))
		fmt.Fprintf(w, `{"status":{"authenticated":%t,"user":{"username":"system:serviceaccount:ns:drover","uid":"u1"}}}`, valid)
	}))
	defer reviewer.Close()
	v.write(t, "sys/auth/cluster", object{"type": "kubernetes"})
	v.write(t, "auth/cluster/config", object{
		"kubernetes_host": reviewer.URL, "disable_local_ca_jwt": true,
		"kubernetes_ca_cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: reviewer.Certificate().Raw})),
	})
	v.write(t, "auth/cluster/role/drover", object{
		"bound_service_account_names": "drover", "bound_service_account_namespaces": "ns", "token_policies": "reader",
	})
	path := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(path, []byte(jwt+"\n"), 0o600))
	c := config.Vault{Server: v.url, KubeRole: "drover", KubeMount: "cluster", KubeTokenPath: path}
	wantValue(t, NewVault(c, time.Now).Pass(), latest(), "second")
}

func TestVaultSettingsAreExplained(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer server.Close()
	for c, want := range map[config.Vault]string{
		{Token: "hunter2"}:                        "VAULT_SERVER",
		{Server: server.URL}:                      "no Vault login",
		{Server: server.URL, SecretID: "hunter2"}: "vault.role_id is not set",
		{Server: server.URL, AuthType: "aprole"}:  `did you mean "approle"`,
	} {
		wantFailure(t, NewVault(c, time.Now).Pass(), latest(), want)
	}
}
