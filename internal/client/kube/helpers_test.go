package kube_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/client/kube"
)

// secret is in every token, password and key that must reach no error.
const secret = "hunter2"

var namespaces = kube.Collection{Version: "v1", Resource: "namespaces"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func data(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// certify returns a self-signed certificate for 127.0.0.1, and its key.
func certify(t testing.TB, name string, validFor time.Duration) (certificate, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(validFor),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	keyDER, err := x509.MarshalECPrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}))
}

// mirror is a server that answers with who it takes the caller for. It refuses a token that starts with "stale".
type mirror struct {
	*httptest.Server
	authority   string
	connections atomic.Int32
}

func startMirror(t testing.TB, validFor time.Duration, clients tls.ClientAuthType) *mirror {
	certificate, key := certify(t, "server", validFor)
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	must(t, err)
	m := &mirror{Server: httptest.NewUnstartedServer(http.HandlerFunc(reflectCaller)), authority: certificate}
	m.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: clients}
	m.Config.ErrorLog = log.New(io.Discard, "", 0)
	m.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			m.connections.Add(1)
		}
	}
	m.StartTLS()
	t.Cleanup(m.Close)
	return m
}

func goodMirror(t testing.TB) *mirror { return startMirror(t, time.Hour, tls.RequestClientCert) }

func reflectCaller(w http.ResponseWriter, r *http.Request) {
	caller := r.Header.Get("Authorization")
	if strings.HasPrefix(caller, "Bearer stale") {
		http.Error(w, fmt.Sprintf(`{"message": "no such login: %s"}`, caller), http.StatusUnauthorized)
		return
	}
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		caller += "CN=" + r.TLS.PeerCertificates[0].Subject.CommonName
	}
	if as := r.Header.Get("Impersonate-User"); as != "" {
		caller += " as " + as
	}
	fmt.Fprintf(w, "%q", caller)
}

// cluster is the mirror's fields in a kubeconfig.
func (m *mirror) cluster() string {
	return fmt.Sprintf("server: %q, certificate-authority-data: %s", m.URL, data(m.authority))
}

func kubeconfig(cluster, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: store-17
contexts: [{name: store-17, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {%s}}]
users: [{name: u, user: {%s}}]
`, cluster, user)
}

func newPool() *kube.Pool { return kube.NewPool("drover/test", noEnv) }

func open(pool *kube.Pool, path, context string) (*kube.Client, error) {
	k, err := pool.ReadKubeconfig(path)
	if err != nil {
		return nil, err
	}
	return pool.ClientOf("shop", k, context)
}

// whoAmI asks a mirror, as one pass would.
func whoAmI(t testing.TB, pool *kube.Pool, path string) (caller string, err error) {
	client, err := open(pool, path, "")
	if err == nil {
		err = client.Get(t.Context(), namespaces, "x", &caller)
	}
	return caller, err
}

func wantCaller(t *testing.T, pool *kube.Pool, path, want string) {
	t.Helper()
	if got, err := whoAmI(t, pool, path); got != want || err != nil {
		t.Errorf("the server saw %q, want %q; error: %v", got, want, err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
		t.Errorf("want an error with %q and no secret, got: %v", want, err)
	}
}
