package cli

import (
	"context"

	"drover/internal/data/config"
	"drover/internal/data/secret"
	"drover/internal/data/settings"
)

// settle adds to a loaded tree its settings, and a reader of secrets that is good for one pass.
func (o *dataOptions) settle(d data, cfg *config.File, env Env) data {
	d.settings, d.problems = settings.Load(d.tree)
	if d.tree != nil {
		for _, layer := range d.tree.Layers() {
			d.problems = append(d.problems, layer.Warnings...)
		}
	}
	store := secret.FromConfig(cfg)
	if last := o.loaded.Load(); last != nil && last.vaultConfig == cfg.Vault {
		d.vault = last.vault
	} else {
		d.vault = secret.NewVault(cfg.Vault, env.Now)
	}
	switch {
	case d.settings.VaultErr != nil:
		store = secret.Unavailable(d.settings.VaultErr)
	case d.settings.Vault:
		store = d.vault.Pass()
	}
	d.secrets, d.vaultConfig = secret.WithLocal(store, env.Getenv), cfg.Vault
	o.loaded.Store(&d)
	return d
}

// latest returns the data as last loaded, or else loads no more than the settings.
func (o *dataOptions) latest(ctx context.Context, env Env) (data, error) {
	if d := o.loaded.Load(); d != nil {
		return *d, nil
	}
	return o.load(ctx, env, nil)
}
