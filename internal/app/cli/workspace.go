package cli

import (
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/runtime/shard"
)

// open returns the workspace that the flags describe.
func (a *app) open(cfg workspace.Config) *workspace.Workspace { return workspace.New(a.host, cfg) }

func declareData(cmd *cobra.Command, cfg *workspace.Config) {
	cmd.Flags().StringArrayVar(&cfg.Sources, "data", nil, "`source` of the data: an app-interface folder, a fleet file, a bundle file or a qontract-server URL; repeatable, later ones win (default: the config's server, else the labels of the organization you are logged in to)")
	cmd.Flags().StringVar(&cfg.ConfigFile, "config", "", "qontract-reconcile's config.toml `file`, which holds the secrets")
	completeWith(cmd, "data", cobra.FixedCompletions([]string{"json", "yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt))
	completeWith(cmd, "config", cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt))
}

func declareDataAndState(cmd *cobra.Command, cfg *workspace.Config) {
	declareData(cmd, cfg)
	declareState(cmd, cfg)
}

func declareState(cmd *cobra.Command, cfg *workspace.Config) {
	cmd.Flags().Var((*nonEmpty)(&cfg.State), "state",
		"SQLite `file`, or s3://BUCKET, that holds the state (default: the S3 settings, else ~/.local/state/drover/state.db)")
}

func declareConcurrency(cmd *cobra.Command, cfg *workspace.Config) {
	cmd.Flags().Var((*positive)(&cfg.Concurrency), "concurrency", "most requests to OCM in flight at once (default: 32, rising to 256 while OCM keeps up)")
	complete(cmd, "concurrency")
}

func declareRepo(cmd *cobra.Command, cfg *workspace.RepoConfig) {
	flags := cmd.Flags()
	flags.Var(&choice{&cfg.Edit, []string{workspace.EditWorktree, workspace.EditMergeRequest}}, "edit",
		"`where` changes to datafiles go: worktree or merge-request (default: worktree if --data is a folder and there is no --repo)")
	flags.Var((*nonEmpty)(&cfg.URL), "repo", "`URL` of the data repository on GitLab or GitHub; "+workspace.RepoTokenVariable+" may hold its token (default: repoUrl of the settings)")
	flags.Var(&choice{&cfg.Forge, []string{workspace.ForgeGitLab, workspace.ForgeGitHub}}, "repo-kind",
		"`kind` of the repository's host: gitlab or github (default: as the datafiles say, else github for github.com, else gitlab)")
	flags.Var((*nonEmpty)(&cfg.DataDir), "repo-data-dir", "`folder` of the datafiles in the repository, or . for its top (default: data)")
}

// declareOrgs adds the flags that narrow a run to some organizations.
func declareOrgs(cmd *cobra.Command, env *string, ids, excluded *[]string) {
	cmd.Flags().Var((*nonEmpty)(env), "ocm-env", "only the OCM environment of this `name`")
	complete(cmd, "ocm-env")
	wordsFlag(cmd, ids, "org-id", "only the organization with this `id`, or the fleet of this name")
	wordsFlag(cmd, excluded, "exclude-org-id", "leave out the organization with this `id`, or the fleet of this name")
}

func declareAt(cmd *cobra.Command, at *time.Time) {
	cmd.Flags().Var((*instant)(at), "at", "decide as of this time, such as 2026-03-03T09:30:00Z (default: now)")
	complete(cmd, "at")
}

func declareShard(cmd *cobra.Command, s *shard.Shard, work string) {
	s.Count = 1
	cmd.Flags().Var((*positive)(&s.Count), "shards", "number of processes that share the "+work)
	cmd.Flags().IntVar(&s.ID, "shard-id", 0, "which of the shards this is, from 0")
	complete(cmd, "shards")
	complete(cmd, "shard-id")
}

func checkShard(s shard.Shard) error {
	if s.ID < 0 || s.ID >= s.Count {
		return problem.Usagef("--shard-id is %d, but with --shards %d it must be from 0 to %d", s.ID, s.Count, s.Count-1)
	}
	return nil
}
