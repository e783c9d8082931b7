package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"drover/internal/delivery/saas"
	"drover/internal/labels"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/upgrade"
)

type validation struct {
	Valid bool `json:"valid"`
	// Live is set where OCM was asked too.
	Live     bool         `json:"live"`
	Problems problem.List `json:"problems"`
}

func (a *app) validateCommand() *cobra.Command {
	var fleet fleetOptions
	var prefixes labels.Options
	var live bool
	var files []string
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Report every mistake in the data, with file and line",
		Long: `Report every mistake in the data, with file and line.

With --data it reads all the files and nothing else: no OCM, no secrets.
With --live, or with no --data, it also makes a plan, which checks the labels
in OCM, the secrets and the state. Flags that narrow a run narrow only that.`,
		Example: `  drover validate --data app-interface
  drover validate --live --data app-interface --config config.toml`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			v, err := a.validate(cmd.Context(), &fleet, prefixes, live, files)
			if isUsage(err) {
				return err
			}
			v.Problems = append(v.Problems, problemsOf(err)...).Sorted()
			v.Valid = !v.Problems.Failed()
			return a.show(view{text: asLine("%s", v.verdict()), json: asJSON(v), problems: v.Problems})
		},
	}
	fleet.declare(cmd)
	declareLabelPrefixes(cmd, &prefixes)
	cmd.Flags().BoolVar(&live, "live", false, "also check the labels in OCM (implied with no --data)")
	wordsFlag(cmd, &files, "files", "check only the files of this `kind`", "upgrades", "saas", "labels")
	return cmd
}

func (a *app) validate(ctx context.Context, o *fleetOptions, prefixes labels.Options, live bool, files []string) (validation, error) {
	d, err := o.data.load(ctx, a.Env, slices.Concat(upgrade.Schemas(), saas.Schemas(), labels.Schemas()))
	if err != nil {
		return validation{}, err
	}
	v := validation{Live: live || d.tree == nil}
	if d.tree == nil && files != nil {
		return validation{}, usagef("--files needs --data, or a --config with graphql.server")
	}
	checks := func(kind string) bool { return d.tree != nil && (files == nil || slices.Contains(files, kind)) }
	v.Problems = slices.Clone(d.problems)
	if checks("upgrades") {
		v.Problems = append(v.Problems, upgrade.Validate(d.tree)...)
	}
	if checks("saas") {
		v.Problems = append(v.Problems, saas.Validate(d.tree, saas.Load(d.tree, d.settings))...)
	}
	if checks("labels") {
		v.Problems = withNew(v.Problems, labels.Validate(d.tree, prefixes))
	}
	if v.Live {
		result, err := a.planFleet(ctx, o)
		if err != nil {
			return v, err
		}
		v.Problems = slices.Concat(v.Problems, result.AllProblems(), result.Traps())
	}
	return v, nil
}

// withNew adds the problems that no other check has reported, under whatever subject.
func withNew(known, more problem.List) problem.List {
	seen := map[problem.Problem]bool{}
	for _, p := range known {
		p.Subject = ""
		seen[p] = true
	}
	return append(known, slices.DeleteFunc(more, func(p problem.Problem) bool {
		p.Subject = ""
		return seen[p]
	})...)
}

func (v validation) verdict() string {
	errs := len(v.Problems.Errors())
	found := "No errors"
	if errs > 0 {
		found = term.Count(errs, "error")
	}
	if warnings := len(v.Problems) - errs; warnings > 0 {
		found += ", " + term.Count(warnings, "warning")
	}
	if v.Live {
		return found + " in a live check, which includes the labels in OCM."
	}
	return found + " in the files. This was an offline check; --live also checks the labels in OCM."
}
