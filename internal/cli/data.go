package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/appinterface"
	"drover/internal/config"
	"drover/internal/secret"
)

// dataOptions say where the desired state and its secrets are.
type dataOptions struct {
	sources []string
	config  string
}

func (o *dataOptions) declare(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.sources, "data", nil, "app-interface `folder` (default: the labels of the organization you are logged in to)")
	cmd.Flags().StringVar(&o.config, "config", "", "qontract-reconcile's config.toml `file`, which holds the secrets")
	completeWith(cmd, "data", completeFolders)
	completeWith(cmd, "config", cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt))
}

// data is the desired state as files.
type data struct {
	// tree is nil where no source is named.
	tree    *appinterface.Tree
	secrets secret.Reader
}

// load reads the datafiles of the given schemas.
func (o *dataOptions) load(ctx context.Context, schemas []string) (data, error) {
	cfg, err := config.Load(o.config)
	if err != nil {
		return data{}, err
	}
	d := data{secrets: secret.FromConfig(cfg)}
	if len(o.sources) == 0 && cfg.GraphQL.Server == "" {
		return d, nil
	}
	source, err := openSource(o.sources, cfg)
	if err != nil {
		return data{}, err
	}
	d.tree, err = source.Load(ctx, schemas...)
	return d, err
}

// openSource turns the values of --data, or else the config's server, into one source.
func openSource(names []string, cfg *config.File) (appinterface.Source, error) {
	switch {
	case len(names) == 0:
		return nil, errors.New(cfg.Path + " names a qontract-server, which drover cannot read: give --data an app-interface folder")
	case slices.Contains(names, ""):
		return nil, usagef("--data is empty")
	case len(names) > 1:
		return nil, usagef("--data takes one folder, and was given %d", len(names))
	case strings.Contains(names[0], "://"):
		return nil, usagef("--data takes an app-interface folder, not a URL")
	}
	return appinterface.Folder(names[0]), nil
}
