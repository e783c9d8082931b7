package cli_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/runtime/state"
	"drover/internal/sim/forgetest"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/slacktest"
)

const slackWorkspace = `$schema: /dependencies/slack-workspace-1.yml
name: team
token: {path: secrets/slack, field: not-this-one}
integrations:
- {name: another-integration}
- name: openshift-upgrade-watcher
  token: {path: secrets/slack, field: token}
  channel: upgrades
  icon_emoji: ":arrow_up:"
  username: Upgrade watcher
`

// managed is the organizations shop and bank in the OCM simulator, a fake Slack, and a data folder that has no cluster file yet.
type managed struct {
	*ocmsim.Sim
	t     *testing.T
	dir   string
	slack *slacktest.Server
	vars  map[string]string
	// files are the datafiles, by their path in the repository.
	files forgetest.Files
}

// newManaged starts the clock at 09:59 on 2 March 2026.
func newManaged(t *testing.T, shop, bank []ocmsim.Cluster) *managed {
	x := &managed{t: t, dir: t.TempDir(), files: forgetest.Files{}, slack: slacktest.New(t, map[string]string{"prod-1-cluster": "S01", "prod-2-cluster": "S02"})}
	var err error
	x.Sim, err = ocmsim.New(ocmsim.Fleet{
		Start: time.Date(2026, 3, 2, 9, 59, 0, 0, time.UTC), StartDelay: 10 * time.Minute,
		Releases:      []ocmsim.Release{{Version: "4.16.8"}, {Version: "4.16.9"}},
		Organizations: []ocmsim.Organization{{Name: "shop", Clusters: shop}, {Name: "bank", Clusters: bank}},
	})
	x.must(err)
	server := httptest.NewServer(x.Sim)
	t.Cleanup(server.Close)
	x.write("data/env.yml", fmt.Sprintf(environmentFile, server.URL))
	x.write("data/slack.yml", slackWorkspace)
	x.org("shop", "")
	x.org("bank", "")
	x.secrets("")
	x.vars = map[string]string{
		"DROVER_DATA": x.dir, "DROVER_CONFIG": filepath.Join(x.dir, "config.toml"), "DROVER_STATE": filepath.Join(x.dir, "state.db"),
		"DROVER_SLACK_API_URL": x.slack.URL, "DROVER_REPO_TOKEN": forgetest.Token,
	}
	return x
}

func (x *managed) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatal(err)
	}
}

func (x *managed) write(name, text string) {
	x.must(os.MkdirAll(filepath.Dir(filepath.Join(x.dir, name)), 0o700))
	x.must(os.WriteFile(filepath.Join(x.dir, name), []byte(text), 0o600))
	x.files[name] = text
}

func (x *managed) secrets(more string) {
	x.write("config.toml", fmt.Sprintf("[secrets.ocm]\nclient_secret = \"hunter2\"\n[secrets.slack]\ntoken = %q\n%s", slacktest.Token, more))
}

func (x *managed) org(name, more string) {
	x.write("data/"+name+".yml", fmt.Sprintf("$schema: /openshift/openshift-cluster-manager-1.yml\nname: %[1]s\norgId: org-%[1]s\nenvironment: {$ref: /env.yml}\n%s", name, more))
}

func clusterPath(name string) string { return "data/clusters/" + name + ".yml" }

func clusterText(name, org, rest string) string {
	return fmt.Sprintf("$schema: /openshift/cluster-1.yml\n# Ask before you edit.\nname:   %s\nocm: {$ref: /%s.yml}\n%s\n", name, org, rest)
}

func (x *managed) cluster(name, org, rest string) {
	x.write(clusterPath(name), clusterText(name, org, rest))
}

func (x *managed) main(args string) (int, string) {
	var out bytes.Buffer
	code := cli.Main(x.t.Context(), strings.Fields(args), cli.Env{
		Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out, Getenv: func(name string) string { return x.vars[name] }, Now: x.Now,
	})
	return code, out.String()
}

func (x *managed) run(code int, args string, patterns ...string) {
	x.t.Helper()
	got, out := x.main(args)
	if got != code || len(x.Violations()) > 0 || strings.Contains(out, slacktest.Token) {
		x.t.Fatalf("drover %s: exit code %d, want %d; violations %v\n%s", args, got, code, x.Violations(), out)
	}
	x.t.Logf("drover %s\n%s", args, out)
	wantText(x.t, out, patterns...)
}

// posted checks the texts that Slack has got since the last look, and returns the methods that were called.
func (x *managed) posted(want ...string) []string {
	x.t.Helper()
	calls, posts := x.slack.Take()
	var got []string
	for _, p := range posts {
		got = append(got, p.Text)
		if p.Username != "Upgrade watcher" || p.IconEmoji != ":arrow_up:" {
			x.t.Errorf("posted as %+v", p)
		}
	}
	if !slices.Equal(got, want) {
		x.t.Fatalf("posted %q, want %q", got, want)
	}
	return calls
}

func (x *managed) store() state.Store {
	store, err := state.OpenSQLite(x.vars["DROVER_STATE"], false)
	x.must(err)
	return store
}

func (x *managed) mark(key, body string) {
	store := x.store()
	defer store.Close()
	_, err := store.Put(x.t.Context(), "openshift-upgrade-watcher/"+key, []byte(body), "")
	x.must(err)
}

// wantMark takes an empty body for an absent key.
func (x *managed) wantMark(key, body string) {
	x.t.Helper()
	store := x.store()
	defer store.Close()
	doc, err := store.Get(x.t.Context(), "openshift-upgrade-watcher/"+key)
	if err != nil && !errors.Is(err, state.ErrNotFound) || string(doc.Value) != body {
		x.t.Errorf("%s holds %q (%v), want %q", key, doc.Value, err, body)
	}
}
