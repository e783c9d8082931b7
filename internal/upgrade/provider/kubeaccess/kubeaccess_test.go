package kubeaccess_test

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/client/kube"
	"drover/internal/data/appinterface"
	"drover/internal/data/clusterfile"
	"drover/internal/data/secret"
	"drover/internal/policy/desired"
	"drover/internal/sim/kubetest"
	"drover/internal/upgrade/provider/kubeaccess"
)

// world is a pod whose own cluster answers with the token that it is given.
type world struct {
	pool      *kube.Pool
	server    *httptest.Server
	authority []byte
}

func newWorld(t *testing.T) world {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%q", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	t.Cleanup(server.Close)
	host, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	env := map[string]string{"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port}
	w := world{kube.NewPool("test", func(name string) string { return env[name] }), server, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
	w.pool.ServiceAccountDir = t.TempDir()
	w.write(t, "ca.crt", string(w.authority))
	return w
}

func (w world) write(t *testing.T, name, text string) string {
	path := filepath.Join(w.pool.ServiceAccountDir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (w world) kubeconfig(cluster, user string) string {
	return fmt.Sprintf(`{current-context: first, contexts: [{name: first, context: {cluster: c, user: first}}, {name: second, context: {cluster: c, user: second}}],
users: [{name: first, user: {%s}}, {name: second, user: {token: other}}], clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s, %s}}]}`,
		user, w.server.URL, base64.StdEncoding.EncodeToString(w.authority), cluster)
}

// token returns the token that the cluster sees, or else the error.
func (w world) token(t *testing.T, access desired.Access, secrets secret.Reader) (seen string) {
	client, err := kubeaccess.Access{Pool: w.pool, Secrets: secrets}.Connect(t.Context(), "store-17", access)
	if err == nil {
		err = client.Get(t.Context(), kube.Collection{Version: "v1", Resource: "namespaces"}, "x", &seen)
	}
	if err != nil {
		return err.Error()
	}
	return seen
}

var ref = &secret.Ref{Path: "stores", Field: "config"}

func TestEachKindOfAccessFollowsARotatedToken(t *testing.T) {
	w := newWorld(t)
	for _, token := range []string{"old", "rotated"} {
		text := w.kubeconfig("", "token: "+token)
		w.write(t, "token", token)
		for kind, got := range map[string]string{
			"kubeconfig":       w.token(t, desired.Access{Kubeconfig: w.write(t, "config", text)}, nil),
			"kubeconfigSecret": w.token(t, desired.Access{Secret: ref}, kubetest.Token(text)),
			"cluster":          w.token(t, desired.Access{Cluster: &clusterfile.Cluster{ServerURL: w.server.URL, Token: ref}}, kubetest.Token(token)),
			"inCluster":        w.token(t, desired.Access{InCluster: true}, nil),
		} {
			if got != token {
				t.Errorf("%s: want %s, got %s", kind, token, got)
			}
		}
		if got := w.token(t, desired.Access{Secret: ref, Context: "second"}, kubetest.Token(text)); got != "other" {
			t.Errorf("a named context: %s", got)
		}
	}
}

func TestAKubeconfigInASecretRunsNoProgramAndReadsNoFile(t *testing.T) {
	w := newWorld(t)
	file := w.write(t, "private", "hunter2")
	for field, text := range map[string]string{
		"exec":                  w.kubeconfig("", "exec: {apiVersion: client.authentication.k8s.io/v1, command: "+file+"}"),
		"tokenFile":             w.kubeconfig("", "tokenFile: "+file),
		"client-key":            w.kubeconfig("", "client-key: "+file),
		"client-certificate":    w.kubeconfig("", "client-certificate: "+file),
		"certificate-authority": w.kubeconfig("certificate-authority: "+file, "token: abc"),
	} {
		want := `cluster store-17: secret "stores", field "config": context "first": ` + field + " is refused"
		if got := w.token(t, desired.Access{Secret: ref}, kubetest.Token(text)); !strings.HasPrefix(got, want) {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}

func TestAnAccessThatLeadsNowhereNamesTheCluster(t *testing.T) {
	w := newWorld(t)
	path := w.write(t, "config", w.kubeconfig("", "token: abc"))
	for want, access := range map[string]desired.Access{
		`no context "secnod" (did you mean "second"?)`: {Kubeconfig: path, Context: "secnod"},
		"no such file":                {Kubeconfig: path + ".missing"},
		"the store is sealed":         {Secret: ref},
		"there is no automationToken": {Cluster: &clusterfile.Cluster{Name: "another name", ServerURL: w.server.URL}},
		"serviceAccount.mountToken":   {InCluster: true},
	} {
		if got := w.token(t, access, secret.Unavailable(errors.New("the store is sealed"))); !strings.Contains(got, want) || !strings.Contains(got, "cluster store-17") {
			t.Errorf("want %s, got %s", want, got)
		}
	}
	w.pool = kube.NewPool("test", nil)
	if got := w.token(t, desired.Access{InCluster: true}, nil); !strings.Contains(got, "works only in a pod") {
		t.Error(got)
	}
}

func TestAPathInABundleIsNeverOpened(t *testing.T) {
	w := newWorld(t)
	path := w.write(t, "config", w.kubeconfig("", "token: abc"))
	for _, more := range []string{"", `, "inCluster": true`} {
		bundle := fmt.Sprintf(`{"data": {"/f.yml": {"$schema": "/drover/fleet-1.yml", "name": "f", "clusters": [{"clusterApi": {"kubeconfig": %q%s},
			"upgradePolicy": {"workloads": ["w"], "schedule": "@daily", "conditions": {"soakDays": 0}}}]}}}`, path, more)
		tree, err := appinterface.Bundle(w.write(t, "bundle.json", bundle)).Load(t.Context(), "/drover/fleet-1.yml")
		if err != nil {
			t.Fatal(err)
		}
		e := desired.LoadWithFleets(tree).Orgs[0].Entries[0]
		if !strings.Contains(e.Problems.Text(), "a path is refused") || e.ClusterAPI.Kubeconfig != "" {
			t.Errorf("the entry leads to %q, with the problems: %s", e.ClusterAPI.Kubeconfig, e.Problems.Text())
		}
	}
}
