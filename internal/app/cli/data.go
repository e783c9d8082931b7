package cli

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"drover/internal/data/appinterface"
	"drover/internal/data/config"
	"drover/internal/data/secret"
	"drover/internal/data/settings"
	"drover/internal/lib/problem"
)

// dataOptions say where the desired state and its secrets are.
type dataOptions struct {
	sources []string
	config  string
	servers serverCache
	// loaded is the result of the last load.
	loaded atomic.Pointer[data]
}

func (o *dataOptions) declare(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.sources, "data", nil, "`source` of the data: an app-interface folder, a bundle file or a qontract-server URL; repeatable, later ones win (default: the config's server, else the labels of the organization you are logged in to)")
	cmd.Flags().StringVar(&o.config, "config", "", "qontract-reconcile's config.toml `file`, which holds the secrets")
	completeWith(cmd, "data", cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt))
	completeWith(cmd, "config", cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt))
}

// data is the desired state as files.
type data struct {
	// tree is nil where no source is named.
	tree *appinterface.Tree
	// server is the qontract-server that stands in for --data.
	server   string
	secrets  secret.Reader
	settings settings.Settings
	// problems are the mistakes in the settings, and the empty datafiles.
	problems problem.List

	// vault keeps its login from load to load, for as long as vaultConfig stays the same.
	vault       *secret.Vault
	vaultConfig config.Vault
}

// load reads the datafiles of the given schemas, and the settings.
func (o *dataOptions) load(ctx context.Context, env Env, schemas []string) (data, error) {
	cfg, err := config.Load(o.config)
	if err != nil {
		return data{}, err
	}
	// Before Override, which would pair the file's token with the environment's server.
	source, err := o.openSource(cfg, env.Getenv)
	if err != nil {
		return data{}, err
	}
	d := data{server: configuredServer(cfg.GraphQL, env.Getenv).Server}
	cfg.Override(env.Getenv)
	if source == nil {
		return o.settle(d, cfg, env), nil
	}
	d.tree, err = source.Load(ctx, slices.Concat(schemas, settings.Schemas(env.Getenv))...)
	if err != nil {
		return data{}, err
	}
	return o.settle(d, cfg, env), nil
}
