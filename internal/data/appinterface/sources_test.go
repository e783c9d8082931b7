package appinterface

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/qontracttest"
)

const (
	clusterSchema = "/openshift/cluster-1.yml"
	clusterHeader = "$schema: " + clusterSchema + "\n"
	token         = "Basic aHVudGVyMg=="
)

// fleet is two clusters, a file that one refers to, one that none does, and a resource. An empty change removes a file.
func fleet(t *testing.T, changes map[string]string) string {
	files := map[string]string{
		"data/a.yml":        clusterHeader + "name: a\norg: {$ref: /org.yml}\ngone: {$ref: /gone.yml}",
		"data/b #?%.yml":    clusterHeader + "name: b",
		"data/org.yml":      orgHeader + "name: org\nback: [{$ref: /a.yml}]",
		"data/other.yml":    orgHeader + "name: other",
		"resources/text.j2": "one",
	}
	for name, text := range changes {
		files[name] = text
		if text == "" {
			delete(files, name)
		}
	}
	return write(t, files)
}

func serve(t *testing.T, dir string) (*qontracttest.Server, Source) {
	fake := qontracttest.NewServer(t, dir, token)
	return fake, impatient(Server(fake.URL, token), time.Minute)
}

func mustLoad(t *testing.T, source Source, schemas ...string) *Tree {
	t.Helper()
	tree, err := source.Load(t.Context(), schemas...)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func wantName(t *testing.T, tree *Tree, path, want string) {
	t.Helper()
	if doc, err := tree.Doc(path); err != nil || doc.Root.Get("name").Text != want {
		t.Errorf("%s: got %+v, %v; want the name %s", path, doc, err, want)
	}
}

func wantResource(t *testing.T, tree *Tree, path, want string) {
	t.Helper()
	if text, err := tree.Resource(path); err != nil || text != want {
		t.Errorf("%s: got %q, %v; want %q", path, text, err, want)
	}
}

func wantRequests(t *testing.T, fake *qontracttest.Server, want ...string) {
	t.Helper()
	if got := fake.TakeRequests(); !slices.Equal(got, want) {
		t.Errorf("requests %q, want %q", got, want)
	}
}

func wantFailure(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "aHVudGVyMg") {
		t.Errorf("got %v, want a failure with %q and without the token", err, words)
	}
}

func TestAllSourcesGiveTheSameDocuments(t *testing.T) {
	const sample = "testdata/sample"
	folder := mustLoad(t, Folder(sample))
	_, server := serve(t, sample)
	for _, source := range []Source{Bundle(qontracttest.BundleFile(t, sample)), server} {
		tree := mustLoad(t, source)
		wantPaths(t, tree.Docs(clusterSchema), "/clusters/prod-1.yml", "/clusters/prod-2.yml", "/clusters/stage-1.yml")
		for _, path := range folder.paths {
			want, _ := folder.Doc(path)
			got, err := tree.Doc(path)
			if err != nil || !reflect.DeepEqual(got.Root.Value(), want.Root.Value()) || got.Local || !want.Local || got.Root.Line != 0 {
				t.Errorf("%T %s: got %+v, %v", source, path, got, err)
			}
		}
		for _, path := range resourcePaths(os.DirFS(sample + "/resources")) {
			want, _ := folder.Resource(path)
			wantResource(t, tree, path, want)
		}
		_, noDoc := tree.Doc("/none.yml")
		_, noResource := tree.Resource("/none")
		if !errors.Is(noDoc, ErrNotFound) || !errors.Is(noResource, ErrNotFound) || tree.Commit() != qontracttest.Commit {
			t.Errorf("%T: %v, %v, commit %q", source, noDoc, noResource, tree.Commit())
		}
	}
}

func TestWhatIsNoBundleIsRefused(t *testing.T) {
	for text, words := range map[string]string{
		"":                      "one JSON object",
		"name: yaml":            "one JSON object",
		`{"resources":{}}`:      "one JSON object",
		`{"data":null}`:         "one JSON object",
		`{"data":{}} {}`:        "one JSON object",
		`{"data":{"/a.yml":{"a`: "cut short",
		`{"data":{}`:            "cut short",
	} {
		_, err := Bundle(filepath.Join(write(t, map[string]string{"b.json": text}), "b.json")).Load(t.Context())
		wantFailure(t, err, words)
	}
}

func TestOneBadFileOfABundleFailsAlone(t *testing.T) {
	dir := write(t, map[string]string{"b.json": `{"data":{"/a.yml":{"$schema":"/org-1.yml"},"/b.yml":null,"/c.yml":{"x":1}}}`})
	tree := mustLoad(t, Bundle(filepath.Join(dir, "b.json")), orgSchema)
	wantPaths(t, tree.Docs(orgSchema), "/a.yml")
	if len(tree.Broken) != 2 {
		t.Errorf("broken: %v", tree.Broken)
	}
}

func TestLaterLoadsAskOnlyForWhatChanged(t *testing.T) {
	fake, source := serve(t, fleet(t, nil))
	first := mustLoad(t, source, clusterSchema)
	wantResource(t, first, "/text.j2", "one")
	if got := fake.TakeRequests(); len(got) != 9 || strings.Contains(strings.Join(got, " "), "other") {
		t.Errorf("first load: %q", got)
	}
	wantResource(t, mustLoad(t, source, clusterSchema), "/text.j2", "one")
	wantRequests(t, fake, "GET /sha256")

	fake.Reload(fleet(t, map[string]string{
		"data/b #?%.yml": "", "data/c.yml": clusterHeader + "org: {$ref: /other.yml}",
		"data/org.yml": orgHeader + "name: new", "data/gone.yml": orgHeader + "name: back", "resources/text.j2": "two",
	}))
	second := mustLoad(t, source, clusterSchema)
	wantPaths(t, second.Docs(clusterSchema), "/a.yml", "/c.yml")
	wantName(t, second, "/org.yml", "new")
	wantName(t, second, "/gone.yml", "back")
	wantResource(t, second, "/text.j2", "two")
	wantRequests(t, fake, "GET /sha256", "GET /git-commit-info/SHA", "GET /diff/SHA/SHA", "GET /diff/SHA/SHA/datafile/other.yml")
	wantName(t, first, "/org.yml", "org")
}

func TestAllIsListedAgainWhenTheOldBundleIsGone(t *testing.T) {
	fake, source := serve(t, fleet(t, nil))
	old := mustLoad(t, source, clusterSchema)
	fake.Reload(fleet(t, map[string]string{"data/b #?%.yml": "", "data/org.yml": orgHeader + "name: new"}))
	fake.Expire()
	tree := mustLoad(t, source, clusterSchema)
	wantPaths(t, tree.Docs(clusterSchema), "/a.yml")
	wantName(t, tree, "/org.yml", "new")
	_, err := old.Doc("/other.yml")
	wantFailure(t, err, "could not be fetched")
	_, err = old.Resource("/text.j2")
	wantFailure(t, err, "404")
}

func TestASchemaWithoutARootHasNoFiles(t *testing.T) {
	fake, source := serve(t, fleet(t, nil))
	fake.DropRoot("fleet_labels_specs_v1")
	tree := mustLoad(t, source, clusterSchema, "/openshift/fleet-labels-spec-1.yml", "/drover/freeze-1.yml")
	wantPaths(t, tree.Docs(clusterSchema), "/a.yml", "/b #?%.yml")
}

func TestServerListsDynatraceLabelSpecs(t *testing.T) {
	const schema = "/dynatrace/managed-dynatrace-token-provider-labels-1.yml"
	_, source := serve(t, fleet(t, map[string]string{"data/dtp.yml": "$schema: " + schema + "\nname: dtp"}))
	wantPaths(t, mustLoad(t, source, schema).Docs(schema), "/dtp.yml")
}

func TestAnOutageFailsTheLoadAndIsNotRemembered(t *testing.T) {
	for words, fault := range map[string]qontracttest.Fault{
		"tried 5 times":            {Path: "/org.yml", Status: 503, Times: 5},
		"404":                      {Path: "/org.yml", Status: 404, Body: "a proxy's page"},
		"has no such file":         {Path: "/a.yml", Status: 404, Body: "datafile not found"},
		"a.yml: the answer is not": {Path: "/a.yml", Status: 200, Body: "{}"},
		"sha256: the answer is":    {Path: "/sha256", Status: 200, Body: "<html>Log in</html>"},
		"bad Basic [token]":        {Path: "/graphqlsha", Status: 200, Body: `{"data":{},"errors":[{"message":"bad ` + token + `"}]}`},
		"check graphql.token":      {Status: 403, Body: token},
	} {
		fake, source := serve(t, fleet(t, nil))
		fake.SetFaults(fault)
		_, err := source.Load(t.Context(), clusterSchema)
		wantFailure(t, err, words)
		fake.SetFaults(qontracttest.Fault{Path: "/sha256", Status: 502, Times: 4})
		wantName(t, mustLoad(t, source, clusterSchema), "/org.yml", "org")
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	_, err := impatient(Server(silent.URL, token), 5*time.Millisecond).Load(t.Context())
	wantFailure(t, err, "tried 5 times")
}

func TestTheTokenDoesNotCrossARedirect(t *testing.T) {
	fake, _ := serve(t, fleet(t, nil))
	front := httptest.NewServer(http.RedirectHandler(fake.URL, http.StatusTemporaryRedirect))
	defer front.Close()
	_, err := Server(front.URL, token).Load(t.Context())
	wantFailure(t, err, "redirects are not followed")
	wantRequests(t, fake)
}

func TestLaterLayersWinAndReferencesCrossThem(t *testing.T) {
	fake, server := serve(t, fleet(t, nil))
	top := Folder(write(t, map[string]string{
		"data/org.yml": orgHeader + "name: mine", "data/other.yml": clusterHeader + "name: now a cluster", "resources/mine": "mine",
	}))
	tree := mustLoad(t, Layers(server, top), clusterSchema)
	wantPaths(t, tree.Docs(clusterSchema), "/a.yml", "/b #?%.yml", "/other.yml")
	var a struct {
		Org struct {
			Name string `yaml:"name"`
		} `yaml:"org"`
	}
	if problems := tree.Decode(tree.Docs(clusterSchema)[0], &a); len(problems) > 0 || a.Org.Name != "mine" || tree.Commit() != qontracttest.Commit {
		t.Errorf("got %+v, %v, commit %q", a, problems, tree.Commit())
	}
	wantResource(t, tree, "/text.j2", "one")
	wantResource(t, tree, "/mine", "mine")

	tree = mustLoad(t, Layers(top, server), clusterSchema)
	wantPaths(t, tree.Docs(clusterSchema), "/a.yml", "/b #?%.yml")
	wantName(t, tree, "/other.yml", "other")

	fake.SetFaults(qontracttest.Fault{Status: 500})
	_, err := tree.Resource("/mine")
	wantFailure(t, err, "500")
	_, err = Layers(server, top).Load(t.Context(), clusterSchema)
	wantFailure(t, err, "500")
}

func TestAFoldersCommitIsHeadOfItsCheckout(t *testing.T) {
	const id, onMain = qontracttest.Commit, "ref: refs/heads/main\n"
	for name, c := range map[string]struct {
		want  string
		files map[string]string
	}{
		"detached": {id, map[string]string{".git/HEAD": id + "\n"}},
		"loose":    {id, map[string]string{".git/HEAD": onMain, ".git/refs/heads/main": id}},
		"packed":   {id, map[string]string{".git/HEAD": onMain, ".git/packed-refs": "# pack-refs\n" + id + " refs/heads/main\n"}},
		"worktree": {id, map[string]string{".git": "gitdir: g/w", "g/w/HEAD": onMain, "g/w/commondir": "..", "g/refs/heads/main": id}},
		"unborn":   {"", map[string]string{".git/HEAD": onMain}},
		"garbage":  {"", map[string]string{".git/HEAD": "hello"}},
	} {
		c.files["data/a.yml"] = orgHeader
		if got := mustLoad(t, Folder(filepath.Join(write(t, c.files), "data"))).Commit(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// impatient shortens a server's timeout, and its pause between attempts.
func impatient(source Source, timeout time.Duration) Source {
	c := source.(*server).client
	c.http.Timeout, c.retry.FirstPause = timeout, time.Millisecond
	return source
}
