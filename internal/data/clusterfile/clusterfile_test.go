package clusterfile_test

import (
	"fmt"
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
	"drover/internal/sim/kubetest"
)

func newPool() *kube.Pool { return kube.NewPool("test", func(string) string { return "" }) }

func TestUnusableClusterFilesAreNamed(t *testing.T) {
	dir := t.TempDir()
	const access = "\nserverUrl: https://127.0.0.1:1\nautomationToken: {path: a, field: b}"
	for i, body := range []string{
		"name: good\ndisable: {integrations: [deploy]}" + access, "name: twin", "name: twin", "name: typo\ninternal: perhaps",
		"name: hidden\njumpHost: {$ref: /bastion.yml}" + access, "name: plain\nserverUrl: http://127.0.0.1:1", "name: bare\nserverUrl: https://127.0.0.1:1",
	} {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yml")), []byte("$schema: "+clusterfile.Schema+"\n"+body), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tree, err := appinterface.Folder(dir).Load(t.Context(), clusterfile.Schema)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"good": "<nil>", "godo": `did you mean "good"`, "twin": "2.yml describe", "typo": "3.yml:3",
		"hidden": "<nil>", "plain": "https URL", "bare": "no automationToken",
	} {
		c, err := clusterfile.Find(tree, name)
		if err == nil {
			_, err = c.Connect(t.Context(), newPool(), kubetest.Token("x"))
			if c.Disabled("deploy") != (name == "good") {
				t.Errorf("%s: disable.integrations is %v", name, c.Disable)
			}
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func TestAdminLogsInWithItsOwnTokenLessTheLineEnd(t *testing.T) {
	seen := make(chan string, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	cluster := clusterfile.Cluster{ServerURL: server.URL, AdminToken: &secret.Ref{}, Insecure: true}
	client, err := cluster.ConnectAsAdmin(t.Context(), newPool(), kubetest.Token("hunter2\n"))
	if err != nil {
		t.Fatal(err)
	}
	err = client.Get(t.Context(), kube.Collection{Version: "v1", Resource: "namespaces"}, "x", new(any))
	if len(seen) == 0 || <-seen != "Bearer hunter2" {
		t.Errorf("the server did not see the token: %v", err)
	}
}
