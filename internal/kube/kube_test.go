package kube_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/appinterface"
	"drover/internal/kube"
	"drover/internal/kube/kubetest"
	"drover/internal/secret"
)

func noEnv(string) string { return "" }

func TestUnusableClusterFilesAreNamed(t *testing.T) {
	dir := t.TempDir()
	const access = "\nserverUrl: https://127.0.0.1:1\nautomationToken: {path: a, field: b}"
	for i, body := range []string{
		"name: good\ndisable: {integrations: [deploy]}" + access, "name: twin", "name: twin", "name: typo\ninternal: perhaps",
		"name: hidden\njumpHost: {$ref: /bastion.yml}" + access, "name: plain\nserverUrl: http://127.0.0.1:1", "name: bare\nserverUrl: https://127.0.0.1:1",
	} {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yml")), []byte("$schema: "+kube.ClusterSchema+"\n"+body), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tree, err := appinterface.Folder(dir).Load(t.Context(), kube.ClusterSchema)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"good": "<nil>", "godo": `did you mean "good"`, "twin": "2.yml describe", "typo": "3.yml:3",
		"hidden": "jumpHost is not supported", "plain": "https URL", "bare": "no automationToken",
	} {
		c, err := kube.FindCluster(tree, name)
		if err == nil {
			_, err = kube.NewPool("test", noEnv).Client(t.Context(), c, kubetest.Token("x"))
			if c.Disabled("deploy") != (name == "good") {
				t.Errorf("%s: disable.integrations is %v", name, c.Disable)
			}
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func TestTokenGoesOnlyToATrustedServerAndFollowsNoRedirect(t *testing.T) {
	seen := make(chan string, 20)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.UserAgent() + " " + r.Header.Get("Authorization")
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}))
	defer server.Close()
	pool := kube.NewPool("drover/test", noEnv)
	for requests, insecure := range []bool{false, true} {
		cluster := &kube.Cluster{Name: "a", ServerURL: server.URL, AdminToken: &secret.Ref{}, Insecure: insecure}
		client, err := pool.AdminClient(t.Context(), cluster, kubetest.Token("hunter2\n"))
		if err != nil {
			t.Fatal(err)
		}
		err = client.Get(t.Context(), kube.Collection{Version: "v1", Resource: "namespaces"}, "x", new(any))
		if err == nil || strings.Contains(err.Error(), "hunter2") || len(seen) != requests {
			t.Fatalf("insecure=%v: %d requests, error %v", insecure, len(seen), err)
		}
	}
	if got := <-seen; got != "drover/test Bearer hunter2" {
		t.Errorf("the server saw %q", got)
	}
}

func TestACreateThatMayHaveLandedIsNotRepeated(t *testing.T) {
	posts := 0
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		posts++
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer server.Close()
	client, err := kube.NewPool("drover/test", noEnv).Client(t.Context(), &kube.Cluster{ServerURL: server.URL, Token: &secret.Ref{}, Insecure: true}, kubetest.Token("t"))
	if err == nil {
		_, err = client.Add(t.Context(), kube.Collection{Version: "v1", Resource: "pods"}, kube.Object{"kind": "Pod"}, false)
	}
	if err == nil || posts != 1 {
		t.Errorf("%d posts, error %v", posts, err)
	}
}
