package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/workspace"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/data/settings"
	"drover/internal/sim/forgetest"
)

func TestOpenRepoChoosesThePlaceTheKindAndTheToken(t *testing.T) {
	lab := forgetest.New(t, forgetest.GitLab, forgetest.Files{"data/a.yml": "lab\n"})
	hub := forgetest.New(t, forgetest.GitHub, forgetest.Files{"data/a.yml": "hub\n", "a.yml": "top\n"})
	const token = "token: {env: FORGE_TOKEN}\n"
	instance := fmt.Sprintf("$schema: %s\nurl: %s\n%s", settings.GitLabSchema, lab.URL, token)
	org := fmt.Sprintf("$schema: %s\ndefault: true\nurl: %s\n%s", settings.GitHubOrgSchema, hub.URL, token)
	for name, test := range map[string]struct{ flags, datafile, repoURL, want string }{
		"a folder":                {"", instance, lab.URL, "-disk"},
		"a folder, told not to":   {"--edit merge-request", instance, lab.URL, "-lab"},
		"--repo over settings":    {"--repo " + lab.URL, "", hub.URL, "-lab"},
		"kind from the data":      {"--edit merge-request", org, hub.URL, "-hub"},
		"kind and folder by flag": {"--repo-kind github --repo-data-dir . --repo " + hub.URL, "", "", "-top"},
		"wrong kind":              {"--repo " + hub.URL, "", "", "check the address, the kind of host"},
		"variable needs --repo":   {"", "", lab.URL, "no GitLab instance or default GitHub org"},
		"another host's token":    {"--edit merge-request", instance, hub.URL, "no GitLab instance or default GitHub org"},
		"no repository":           {"", "", "", "needs a repository"},
		"contradiction":           {"--edit worktree --repo " + lab.URL, "", "", "cannot go with"},
		"password":                {"--repo " + strings.Replace(lab.URL, "//", "//u:"+forgetest.Token+"@", 1), "", "", "no user, password"},
		"folder outside":          {"--repo-data-dir ../x --repo " + lab.URL, "", "", "not a path inside"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := previewInRepo(t, test.flags, test.datafile, test.repoURL)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, test.want) || strings.Contains(got, forgetest.Token) {
				t.Errorf("got %q, want %q and no token", got, test.want)
			}
		})
	}
}

// previewInRepo returns the diff of emptying /a.yml, which tells where it was read.
func previewInRepo(t *testing.T, args, datafile, repoURL string) (string, error) {
	host := workspace.Host{Now: time.Now, Getenv: func(name string) string {
		return map[string]string{workspace.RepoTokenVariable: forgetest.Token, "FORGE_TOKEN": forgetest.Token}[name]
	}}
	write := func(name, content string) string {
		file := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	var cfg workspace.Config
	if datafile != "" {
		cfg.Sources = []string{filepath.Dir(write("host.yml", datafile))}
	}
	cmd := &cobra.Command{}
	declareRepo(cmd, &cfg.Repo)
	if err := cmd.ParseFlags(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
	w := workspace.New(host, cfg)
	loaded, err := w.Load(t.Context(), datarepo.Schemas)
	if err != nil {
		t.Fatal(err)
	}
	loaded.Settings.RepoURL = repoURL
	open, err := w.Repo(loaded, nil)
	if err != nil {
		return "", err
	}
	repo, err := open()
	if err != nil {
		return "", err
	}
	outcome, err := repo.Preview(t.Context(), datarepo.Change{Edits: []datarepo.Edit{{
		Doc:   &appinterface.Doc{Path: "/a.yml", File: write("a.yml", "disk\n"), Local: true},
		Apply: func([]byte) ([]byte, error) { return nil, nil },
	}}})
	return outcome.Diff, err
}
