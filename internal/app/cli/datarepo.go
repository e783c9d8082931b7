package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"drover/internal/client/outbound"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/data/secret"
	"drover/internal/data/settings"
	"drover/internal/runtime/state"
)

const (
	editWorktree     = "worktree"
	editMergeRequest = "merge-request"
	forgeGitLab      = "gitlab"
	forgeGitHub      = "github"
	// repoTokenVariable counts only beside --repo, so that no datafile can choose where it is sent.
	repoTokenVariable = "DROVER_REPO_TOKEN"
)

// repoOptions say where changes to datafiles go.
type repoOptions struct {
	edit, forge  string
	url, dataDir nonEmpty
}

func (o *repoOptions) register(flags *pflag.FlagSet) {
	flags.Var(&choice{&o.edit, []string{editWorktree, editMergeRequest}}, "edit",
		"`where` changes to datafiles go: worktree or merge-request (default: worktree if --data is a folder and there is no --repo)")
	flags.Var(&o.url, "repo", "`URL` of the data repository on GitLab or GitHub; "+repoTokenVariable+" may hold its token (default: repoUrl of the settings)")
	flags.Var(&choice{&o.forge, []string{forgeGitLab, forgeGitHub}}, "repo-kind",
		"`kind` of the repository's host: gitlab or github (default: as the datafiles say, else github for github.com, else gitlab)")
	flags.Var(&o.dataDir, "repo-data-dir", "`folder` of the datafiles in the repository, or . for its top (default: data)")
}

// openRepo contacts nothing and reads no secret yet. The data must have been loaded with
// datarepo.Schemas.
func (a *app) openRepo(_ context.Context, o *repoOptions, loaded data) (datarepo.Repo, error) {
	switch {
	case o.edit == editWorktree && o.url != "":
		return nil, usagef("--repo is for merge requests, and cannot go with --edit worktree")
	case o.edit == editWorktree, o.edit == "" && o.url == "" && hasLocalFiles(loaded.tree):
		return datarepo.WorkingTree(), nil
	case o.url == "" && loaded.settings.RepoURL == "":
		return nil, errors.New("a merge request needs a repository: give --repo, or set repoUrl in the settings file")
	}
	u, err := datarepo.ParseURL(cmp.Or(string(o.url), loaded.settings.RepoURL))
	if err != nil && o.url != "" {
		return nil, usagef("--repo: %v", err)
	} else if err != nil {
		return nil, fmt.Errorf("repoUrl of the settings: %w", err)
	}
	token, missing := findRepoToken(loaded.tree, u.Host)
	if o.url != "" && a.Getenv(repoTokenVariable) != "" {
		token.Secret, missing = secret.Ref{Env: repoTokenVariable}, nil
	}
	return datarepo.Remote(datarepo.Options{
		URL: u.String(), DataDir: cmp.Or(string(o.dataDir), "data"),
		GitHub:    o.forge == forgeGitHub || o.forge == "" && token.GitHub,
		Transport: outbound.NewTransport(outbound.Options{UserAgent: userAgent(), Tune: outbound.TrustCertFile(a.Getenv)}),
		Token: func(ctx context.Context) (string, error) {
			if missing != nil {
				return "", missing
			}
			return loaded.secrets.Read(ctx, token.Secret)
		},
	})
}

// lockedRepo fails only for bad usage. Other failures are for the first change that needs the repository. store may be nil.
func (a *app) lockedRepo(ctx context.Context, o *repoOptions, loaded data, store state.Store) (func() (datarepo.Repo, error), error) {
	repo, err := a.openRepo(ctx, o, loaded)
	if isUsage(err) {
		return nil, err
	}
	if err == nil && store != nil {
		repo = datarepo.Locked(repo, store)
	}
	return func() (datarepo.Repo, error) { return repo, err }, nil
}

// findRepoToken returns the datafiles' token for a host. Even with an error, the result tells the kind of host.
func findRepoToken(tree *appinterface.Tree, host string) (settings.GitToken, error) {
	err := fmt.Errorf("no GitLab instance or default GitHub org in the data is at %s: add one, or give --repo with %s", host, repoTokenVariable)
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
