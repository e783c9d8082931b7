// Package discovertest sets up a data folder and a simulated OCM for tests of the label planners.
package discovertest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"drover/internal/client/oauth"
	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/sim/ocmsim"
)

// OrgFile is the head of the file of the organization that owns the clusters.
const OrgFile = `---
$schema: /openshift/openshift-cluster-manager-1.yml
name: acme
orgId: org-acme
environment: {$ref: /env.yml}
`

const environmentFile = `$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: local
url: http://127.0.0.1:8600
accessTokenClientId: client
accessTokenUrl: http://127.0.0.1:8600/token
accessTokenClientSecret: {path: secrets/ocm, field: secret}
`

// Rig is a folder with data/env.yml and data/org.yml, and an OCM.
type Rig struct {
	Sim    *ocmsim.Sim
	Client *ocm.Client
	// Empty holds ends of paths that OCM answers with an empty list.
	Empty []string
	// HideLabels makes OCM leave the labels out of subscriptions.
	HideLabels bool

	t   testing.TB
	dir string
}

// New starts an OCM with these clusters in org-acme, and an empty org-other.
func New(t testing.TB, clusters ...ocmsim.Cluster) *Rig {
	t.Helper()
	r := &Rig{t: t, dir: t.TempDir()}
	var err error
	r.Sim, err = ocmsim.New(ocmsim.Fleet{Organizations: []ocmsim.Organization{{Name: "acme", Clusters: clusters}, {Name: "other"}}})
	r.Must(err)
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(func() {
		server.Close()
		for _, v := range r.Sim.Violations() {
			t.Errorf("OCM refused: %s", v)
		}
	})
	r.Client = ocm.New(ocm.Config{
		URL: server.URL, Credentials: oauth.Credentials{TokenURL: server.URL + "/token", ClientID: "client", ClientSecret: "secret"},
		Sleep: func(context.Context, time.Duration) error { return nil },
	})
	r.Write("data/env.yml", environmentFile)
	r.Write("data/org.yml", OrgFile)
	return r
}

func (r *Rig) serve(w http.ResponseWriter, request *http.Request) {
	for _, end := range r.Empty {
		if strings.HasSuffix(request.URL.Path, end) {
			_, _ = w.Write([]byte(`{"kind":"List","page":1,"total":0,"items":[]}`))
			return
		}
	}
	if r.HideLabels {
		request.URL.RawQuery = strings.Replace(request.URL.RawQuery, "fetchLabels=true", "fetchLabels=false", 1)
	}
	r.Sim.ServeHTTP(w, request)
}

// Cluster describes a ready cluster. Labels are written as key=value, with spaces between.
func Cluster(name, labels, external string) ocmsim.Cluster {
	return ocmsim.Cluster{Name: name, Version: "4.17.1", Labels: pairs(labels), ExternalLabels: pairs(external)}
}

func pairs(text string) map[string]string {
	labels := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		labels[key] = value
	}
	return labels
}

// Must ends the test at an error.
func (r *Rig) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Write puts a file into the folder.
func (r *Rig) Write(path, text string) {
	r.t.Helper()
	path = filepath.Join(r.dir, path)
	r.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	r.Must(os.WriteFile(path, []byte(text), 0o600))
}

// Read returns a file of the folder.
func (r *Rig) Read(path string) string {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, path))
	r.Must(err)
	return string(text)
}

// Tree loads the folder as it is now.
func (r *Rig) Tree() *appinterface.Tree {
	r.t.Helper()
	tree, err := appinterface.Folder(r.dir).Load(r.t.Context())
	r.Must(err)
	return tree
}

// Merge makes a change's edits in the folder.
func (r *Rig) Merge(c *datarepo.Change) {
	r.t.Helper()
	if c == nil {
		r.t.Fatal("there is no change to merge")
		return
	}
	for _, e := range c.Edits {
		edited, err := e.Apply([]byte(r.Read("data" + e.Doc.Path)))
		r.Must(err)
		r.Write("data"+e.Doc.Path, string(edited))
	}
}
