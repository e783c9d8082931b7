package jobs

import (
	"context"
	"log/slog"
	"slices"

	"drover/internal/app/identity"
	"drover/internal/data/appinterface"
	"drover/internal/delivery/saas"
	"drover/internal/labels"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/policy/brake/rules"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade"
	"drover/internal/upgrade/check"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider/kubeaccess"
)

// ValidateConfig says what to check.
type ValidateConfig struct {
	// Kinds are the kinds of file to check: upgrades, saas or labels. None means all.
	Kinds  []string
	Labels labels.Options
	// Live adds a plan, which checks the labels in OCM and looks closely at each cluster of a fleet. With no data it is implied.
	Live bool
	// UsersFile, if set, is checked too. With no data, it is all that is checked, unless Live is set.
	UsersFile string
}

// Validation is all that is wrong with the data.
type Validation struct {
	Valid bool `json:"valid"`
	// Live is set where the providers were asked too.
	Live     bool         `json:"live"`
	Problems problem.List `json:"problems"`

	// liveParts is what only a live check covers.
	liveParts string
}

// Validate checks the files of every job. Its only errors are of usage.
func Validate(ctx context.Context, upgrades *Upgrades, cfg ValidateConfig) (Validation, error) {
	d, err := upgrades.Workspace.Load(ctx, slices.Concat(upgrade.Schemas(), saas.Schemas(), labels.Schemas()))
	switch {
	case problem.IsUsage(err):
		return Validation{}, err
	case err != nil:
		return Validation{Problems: problem.Of(err).Sorted(), liveParts: liveParts(nil)}, nil
	case d.Tree == nil && cfg.Kinds != nil:
		return Validation{}, problem.Usagef("--files needs --data, or a --config with graphql.server")
	}
	checks := func(kind string) bool { return d.Tree != nil && (cfg.Kinds == nil || slices.Contains(cfg.Kinds, kind)) }
	problems := append(problem.List{}, d.Problems...)
	if cfg.UsersFile != "" {
		_, mistakes := identity.OpenUsers(cfg.UsersFile, slog.New(slog.DiscardHandler))
		problems = append(problems, mistakes...)
	}
	if checks("upgrades") {
		problems = append(problems, upgrade.Validate(d.Tree)...)
	}
	// A plan finds the same, as errors.
	if checks("upgrades") && !cfg.Live {
		problems = append(problems, upgrades.checkNamedFiles(ctx, d.Tree)...)
	}
	if checks("saas") {
		problems = append(problems, saas.Validate(d.Tree, saas.Load(d.Tree, d.Settings))...)
	}
	if checks("labels") {
		problems = withNew(problems, labels.Validate(d.Tree, cfg.Labels))
	}
	live := cfg.Live || d.Tree == nil && cfg.UsersFile == ""
	if live {
		result, err := upgrades.Inspect(ctx, func(*plan.Member) bool { return true })
		if err != nil {
			return Validation{}, err
		}
		problems = slices.Concat(problems, result.AllProblems(), result.Traps(), result.Advisories(), result.UnknownRisks())
	}
	if live && d.Tree != nil {
		found, _ := rules.Load(d.Tree) // The plan has reported their mistakes.
		problems = append(problems, check.NewAsker(check.Access{Secrets: d.Secrets}).TrySecrets(ctx, found)...)
	}
	return Validation{Valid: !problems.Failed(), Live: live, Problems: problems.Sorted(), liveParts: liveParts(d.Tree)}, nil
}

// checkNamedFiles warns of the update graphs and kubeconfigs that the data names, and that cannot be read.
func (u *Upgrades) checkNamedFiles(ctx context.Context, tree *appinterface.Tree) problem.List {
	found, _ := rules.Load(tree) // Their mistakes have been reported.
	warnings := upgrade.CheckGraphFiles(ctx, found)
	if len(tree.Docs(rollout.FleetSchema)) > 0 {
		warnings = append(warnings, kubeaccess.CheckFiles(u.kube, desired.LoadWithFleets(tree))...)
	}
	return warnings
}

func liveParts(tree *appinterface.Tree) string {
	switch {
	case tree == nil || !tree.Has(rollout.FleetSchema):
		return "the labels in OCM"
	case len(desired.Load(tree).Orgs) == 0:
		return "the clusters"
	}
	return "the clusters, and the labels in OCM"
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

// Verdict sums the validation up.
func (v Validation) Verdict() string {
	errs := len(v.Problems.Errors())
	found := "No errors"
	if errs > 0 {
		found = term.Count(errs, "error")
	}
	if warnings := len(v.Problems) - errs; warnings > 0 {
		found += ", " + term.Count(warnings, "warning")
	}
	if v.Live {
		return found + " in a live check, which includes " + v.liveParts + "."
	}
	return found + " in the files. This was an offline check; --live also checks " + v.liveParts + "."
}
