package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/labels"
	"drover/internal/labels/labelsync"
	"drover/internal/lib/problem"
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
	workspace workspace.Config
	labels    labels.Options
}

func (o *labelsPass) declare(cmd *cobra.Command) {
	declareDataAndState(cmd, &o.workspace)
	declareConcurrency(cmd, &o.workspace)
	declareRepo(cmd, &o.workspace.Repo)
	declareLabels(cmd, &o.labels)
	declareOrgs(cmd, &o.labels.Env, &o.labels.OrgIDs, &o.labels.ExcludeOrgIDs)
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
	result, err := jobs.NewLabels(a.open(o.workspace), o.labels).Pass(ctx, apply)
	if problem.IsUsage(err) {
		return labels.Summary{}, err
	}
	if err != nil {
		// So that -o json still prints its document.
		result = &labels.Result{Applied: apply, Problems: problem.Of(err)}
	}
	doc := result.Document()
	return doc.Summary, a.show(view{text: result.WriteText, json: asJSON(doc), problems: doc.Problems})
}
