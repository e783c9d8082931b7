// Package kubetest starts a real kube-apiserver for tests. It has no controllers:
// a Job gets no pod and nothing is garbage-collected, so tests write statuses themselves.
package kubetest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/client/kube"
	"drover/internal/data/secret"
	"drover/internal/sim/testenv"
)

// Server is a running API server with RBAC.
type Server struct {
	URL string
	// Token is an administrator's.
	Token string
	// CAFile holds the certificate to trust.
	CAFile string

	process *testenv.Process
	web     *http.Client
	// audit is the log of requests, and seen how much of it Requests has returned.
	audit string
	seen  int
}

// Start runs etcd and kube-apiserver on loopback until the test ends. That takes seconds, so share one between subtests.
func Start(t testing.TB) *Server {
	t.Helper()
	dir := t.TempDir()
	etcd := fmt.Sprintf("http://127.0.0.1:%d", testenv.FreePort(t))
	testenv.Start(t, "etcd", nil, "--data-dir", filepath.Join(dir, "etcd"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", fmt.Sprintf("http://127.0.0.1:%d", testenv.FreePort(t)))

	port := testenv.FreePort(t)
	s := &Server{URL: fmt.Sprintf("https://127.0.0.1:%d", port), Token: rand.Text(), CAFile: filepath.Join(dir, "apiserver.crt")}
	key, tokens := filepath.Join(dir, "sa.key"), filepath.Join(dir, "tokens.csv")
	must(t, os.WriteFile(key, signingKey(t), 0o600))
	must(t, os.WriteFile(tokens, []byte(s.Token+",admin,1,system:masters\n"), 0o600))
	policy := filepath.Join(dir, "audit.yml")
	must(t, os.WriteFile(policy, []byte(auditPolicy), 0o600))
	s.audit = filepath.Join(dir, "audit.log")
	s.process = testenv.Start(t, "kube-apiserver", nil, "--audit-policy-file="+policy, "--audit-log-path="+s.audit,
		"--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		fmt.Sprintf("--secure-port=%d", port), "--endpoint-reconciler-type=none", "--cert-dir="+dir, "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--token-auth-file="+tokens, "--authorization-mode=RBAC")
	s.process.WaitFor(t, func() bool {
		ca, _ := os.ReadFile(s.CAFile) // The server writes it while starting.
		roots := x509.NewCertPool()
		s.web = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
		return roots.AppendCertsFromPEM(ca) && s.Do(http.MethodGet, "/readyz", "", nil) == nil
	})
	return s
}

func signingKey(t testing.TB) []byte {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
}

// Do sends JSON as the administrator, and decodes the reply unless into is nil. A PATCH is a merge patch.
func (s *Server) Do(method, path, body string, into any) error {
	req, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+s.Token)
	req.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}
	resp, err := s.web.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return err
	case resp.StatusCode >= 300:
		return fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, reply)
	case into == nil:
		return nil
	}
	return json.Unmarshal(reply, into)
}

// Must is Do that ends the test on an error.
func (s *Server) Must(t testing.TB, method, path, body string, into any) {
	t.Helper()
	must(t, s.Do(method, path, body, into))
}

// CreateNamespace creates a namespace.
func (s *Server) CreateNamespace(t testing.TB, name string) {
	t.Helper()
	s.Must(t, http.MethodPost, "/api/v1/namespaces", fmt.Sprintf(`{"metadata": {"name": %q}}`, name), nil)
}

// CreateCRD defines a namespaced kind with a status subresource, and waits until it is served.
// The schema is OpenAPI as JSON; an empty one accepts any field.
func (s *Server) CreateCRD(t testing.TB, of kube.Collection, kind, schema string) {
	t.Helper()
	if schema == "" {
		schema = `{"type": "object", "x-kubernetes-preserve-unknown-fields": true}`
	}
	s.Must(t, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(
		`{"metadata": {"name": %q}, "spec": {"group": %q, "scope": "Namespaced", "names": {"plural": %q, "kind": %q}, "versions": [
			{"name": %q, "served": true, "storage": true, "subresources": {"status": {}}, "schema": {"openAPIV3Schema": %s}}]}}`,
		of.Resource+"."+of.Group, of.Group, of.Resource, kind, of.Version, schema), nil)
	s.process.WaitFor(t, func() bool { return s.Do(http.MethodGet, Path(of), "", nil) == nil })
}

// SetStatus merges JSON into an object's status, as its controller would.
func (s *Server) SetStatus(t testing.TB, in kube.Collection, name, status string) {
	t.Helper()
	s.Must(t, http.MethodPatch, Path(in)+"/"+name+"/status", `{"status": `+status+`}`, nil)
}

// ServiceAccountToken returns a token of a service account that exists.
func (s *Server) ServiceAccountToken(t testing.TB, namespace, name string) string {
	t.Helper()
	var reply struct{ Status struct{ Token string } }
	s.Must(t, http.MethodPost, "/api/v1/namespaces/"+namespace+"/serviceaccounts/"+name+"/token", `{"spec": {}}`, &reply)
	return reply.Status.Token
}

// Getenv is an environment in which a kube.Pool trusts the server.
func (s *Server) Getenv(name string) string {
	return map[string]string{"SSL_CERT_FILE": s.CAFile}[name]
}

// Client returns a client that logs in with a token.
func (s *Server) Client(t testing.TB, token string) *kube.Client {
	t.Helper()
	client, err := kube.NewPool("drover/test", s.Getenv).Client(kube.Credentials{Cluster: "test", URL: s.URL, Token: token})
	must(t, err)
	return client
}

// Token is a store whose every secret has this value.
type Token string

// Read returns the token.
func (k Token) Read(context.Context, secret.Ref) (string, error) { return string(k), nil }

// ReadAll returns the token as the field "token".
func (k Token) ReadAll(context.Context, secret.Ref) (map[string]string, error) {
	return map[string]string{"token": string(k)}, nil
}

// Path is the URL path of a collection.
func Path(of kube.Collection) string {
	path := "/apis/" + of.Group + "/" + of.Version
	if of.Group == "" {
		path = "/api/" + of.Version
	}
	if of.Namespace != "" {
		path += "/namespaces/" + of.Namespace
	}
	return path + "/" + of.Resource
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
