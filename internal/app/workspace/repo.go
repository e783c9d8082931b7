package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"drover/internal/client/outbound"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/data/secret"
	"drover/internal/data/settings"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

// The values of a RepoConfig's Edit and Forge.
const (
	EditWorktree     = "worktree"
	EditMergeRequest = "merge-request"
	ForgeGitLab      = "gitlab"
	ForgeGitHub      = "github"
)

// RepoTokenVariable counts only beside --repo, so that no datafile can choose where it is sent.
const RepoTokenVariable = "DROVER_REPO_TOKEN"

// RepoConfig says where changes to datafiles go.
type RepoConfig struct {
	Edit, Forge, URL, DataDir string
}

// openRepo contacts nothing and reads no secret yet. The data must have been loaded with
// datarepo.Schemas.
func (w *Workspace) openRepo(loaded Data) (datarepo.Repo, error) {
	o := w.config.Repo
	switch {
	case o.Edit == EditWorktree && o.URL != "":
		return nil, problem.Usagef("--repo is for merge requests, and cannot go with --edit worktree")
	case o.Edit == EditWorktree, o.Edit == "" && o.URL == "" && hasLocalFiles(loaded.Tree):
		return datarepo.WorkingTree(), nil
	case o.URL == "" && loaded.Settings.RepoURL == "":
		return nil, errors.New("a merge request needs a repository: give --repo, or set repoUrl in the settings file")
	}
	u, err := datarepo.ParseURL(cmp.Or(o.URL, loaded.Settings.RepoURL))
	if err != nil && o.URL != "" {
		return nil, problem.Usagef("--repo: %v", err)
	}
	if err != nil {
		return nil, fmt.Errorf("repoUrl of the settings: %w", err)
	}
	token, missing := findRepoToken(loaded.Tree, u.Host)
	if o.URL != "" && w.Host.Getenv(RepoTokenVariable) != "" {
		token.Secret, missing = secret.Ref{Env: RepoTokenVariable}, nil
	}
	return datarepo.Remote(datarepo.Options{
		URL: u.String(), DataDir: cmp.Or(o.DataDir, "data"),
		GitHub:    o.Forge == ForgeGitHub || o.Forge == "" && token.GitHub,
		Transport: outbound.NewTransport(outbound.Options{UserAgent: w.Host.UserAgent(), Tune: outbound.TrustCertFile(w.Host.Getenv)}),
		Token: func(ctx context.Context) (string, error) {
			if missing != nil {
				return "", missing
			}
			return loaded.Secrets.Read(ctx, token.Secret)
		},
	})
}

// Repo fails only for bad usage. Other failures are for the first change that needs the repository. store may be nil.
func (w *Workspace) Repo(loaded Data, store state.Store) (func() (datarepo.Repo, error), error) {
	repo, err := w.openRepo(loaded)
	if problem.IsUsage(err) {
		return nil, err
	}
	if err == nil && store != nil {
		repo = datarepo.Locked(repo, store)
	}
	return func() (datarepo.Repo, error) { return repo, err }, nil
}

// findRepoToken returns the datafiles' token for a host. Even with an error, the result tells the kind of host.
func findRepoToken(tree *appinterface.Tree, host string) (settings.GitToken, error) {
	err := fmt.Errorf("no GitLab instance or default GitHub org in the data is at %s: add one, or give --repo with %s", host, RepoTokenVariable)
	if tree != nil {
		tokens, problems := settings.GitTokens(tree)
		if i := slices.IndexFunc(tokens, func(t settings.GitToken) bool { return t.Host == host }); i >= 0 {
			return tokens[i], nil
		}
		for _, p := range problems.Errors() {
			err = errors.Join(err, p)
		}
	}
	return settings.GitToken{Host: host, GitHub: host == settings.GitHubHost}, err
}

func hasLocalFiles(tree *appinterface.Tree) bool {
	return tree != nil && slices.ContainsFunc(tree.Schemas(), func(schema string) bool {
		return slices.ContainsFunc(tree.Docs(schema), func(doc *appinterface.Doc) bool { return doc.Local })
	})
}
