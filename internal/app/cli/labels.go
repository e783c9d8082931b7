package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/labels"
	"drover/internal/labels/labelsync"
	"drover/internal/runtime/state"
)

func (a *app) labelsCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "labels",
		Short: "Keep labels in OCM equal to the files, and give new clusters their defaults",
		Example: `  drover labels plan --data app-interface --config config.toml
  drover labels apply --data app-interface --config config.toml`,
	}, a.labelsPlanCommand(), a.labelsApplyCommand())
}

// prefixList is a comma list that may be empty. Its first use replaces the default.
type prefixList struct {
	values *[]string
	preset []string
}

func (p *prefixList) Type() string   { return "stringSlice" }
func (p *prefixList) String() string { return strings.Join(p.preset, ",") }

func (p *prefixList) Set(list string) error {
	*p.values = append([]string{}, *p.values...)
	for word := range strings.SplitSeq(list, ",") {
		word = strings.TrimSpace(word)
		if word != "" {
			*p.values = append(*p.values, word)
		}
	}
	return nil
}

func declareLabelPrefixes(cmd *cobra.Command, o *labels.Options) {
	preset := labelsync.DefaultPrefixes()
	cmd.Flags().Var(&prefixList{&o.Managed, preset.Managed}, "managed-label-prefixes", "`prefixes` of the labels that the label sync manages")
	cmd.Flags().Var(&prefixList{&o.Ignored, preset.Ignored}, "ignored-label-prefixes", "`prefixes` that the label sync leaves alone on clusters")
	complete(cmd, "managed-label-prefixes")
	complete(cmd, "ignored-label-prefixes")
}

// declareLabels adds the flags that the labels commands share with the service.
func declareLabels(cmd *cobra.Command, o *labels.Options) {
	declareLabelPrefixes(cmd, o)
	wordsFlag(cmd, &o.Only, "only", "only this `part` of the work on labels", labels.Parts()...)
	cmd.Flags().BoolVar(&o.Prune, "prune", false, "let the label sync delete managed labels that no file asks for")
}

// labelsPass is the flags of one pass over the labels.
type labelsPass struct {
	data    dataOptions
	store   storeOptions
	clients clientOptions
	repo    repoOptions
	labels  labels.Options
}

func (o *labelsPass) declare(cmd *cobra.Command) {
	o.data.declare(cmd)
	o.store.declare(cmd)
	o.clients.declare(cmd)
	o.repo.register(cmd.Flags())
	declareLabels(cmd, &o.labels)
	cmd.Flags().Var((*nonEmpty)(&o.labels.Env), "ocm-env", "only the OCM environment of this `name`")
	complete(cmd, "ocm-env")
	wordsFlag(cmd, &o.labels.OrgIDs, "org-id", "only the organization with this `id`")
	wordsFlag(cmd, &o.labels.ExcludeOrgIDs, "exclude-org-id", "leave out the organization with this `id`")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

func (a *app) labelsPlanCommand() *cobra.Command {
	var o labelsPass
	var detailed bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show which labels and files apply would change, and what --prune would delete; write nothing",
		Example: `  drover labels plan --data app-interface --config config.toml
  drover labels plan --only sync --prune -o json`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			summary, err := a.showLabels(cmd.Context(), &o, false)
			if err == nil && detailed && summary.Changes() {
				return exitChanges
			}
			return err
		},
	}
	o.declare(cmd)
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if there are changes and nothing failed")
	return cmd
}

func (a *app) labelsApplyCommand() *cobra.Command {
	var o labelsPass
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Write labels to OCM, and bring the inventories in the datafiles up to date",
		Long: `Write labels to OCM, and bring the inventories in the datafiles up to date.

A new cluster first enters an inventory, in the working tree or through a merge
request. It gets its labels from the first pass that finds it there.
No label is deleted without --prune.`,
		Example: `  drover labels apply --data app-interface --config config.toml
  drover labels apply --only fleet --edit merge-request`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := a.showLabels(cmd.Context(), &o, true)
			return err
		},
	}
	o.declare(cmd)
	return cmd
}

func (a *app) showLabels(ctx context.Context, o *labelsPass, apply bool) (labels.Summary, error) {
	result, err := a.passLabels(ctx, o, apply)
	if isUsage(err) {
		return labels.Summary{}, err
	}
	if err != nil {
		// So that -o json still prints its document.
		result = &labels.Result{Applied: apply, Problems: problemsOf(err)}
	}
	doc := result.Document()
	return doc.Summary, a.show(view{text: result.WriteText, json: asJSON(doc), problems: doc.Problems})
}

func (a *app) passLabels(ctx context.Context, o *labelsPass, apply bool) (*labels.Result, error) {
	d, err := o.data.load(ctx, a.Env, labels.Schemas())
	if err != nil {
		return nil, err
	}
	var store state.Store
	if apply {
		store, err = a.writeStore(ctx, &o.store, &o.data)
		if err != nil {
			return nil, err
		}
		defer store.Close()
	}
	input, err := a.labelsInput(ctx, &o.repo, d, store)
	if err != nil {
		return nil, err
	}
	engine := &labels.Engine{Clients: a.clients(&o.clients), Options: o.labels, Now: a.Now}
	return engine.Prepare(input, apply).Run(ctx), nil
}

// labelsInput fails only for bad usage: a missing repository matters once there is something to edit.
// The store holds the repository's lock, and is nil for a pass that writes nothing.
func (a *app) labelsInput(ctx context.Context, o *repoOptions, d data, store state.Store) (labels.Input, error) {
	if d.tree == nil {
		return labels.Input{}, usagef("labels are declared in datafiles: give --data, or a --config with graphql.server")
	}
	repo, err := a.lockedRepo(ctx, o, d, store)
	return labels.Input{Tree: d.tree, Secrets: d.secrets, Problems: d.problems, Repo: repo}, err
}
