package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"drover/internal/upgrade/provider/connect"
	ocmprovider "drover/internal/upgrade/provider/ocm"

	"github.com/spf13/cobra"

	"drover/internal/client/ocm"
	"drover/internal/lib/term"
	"drover/internal/policy/brake/rules"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

func (a *app) upgradesCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "upgrades",
		Short: "Plan, book and explain cluster and add-on upgrades",
		Example: `  drover upgrades status
  drover upgrades explain prod-1`,
	}, a.upgradesPlanCommand(), a.upgradesApplyCommand(), a.upgradesStatusCommand(), a.upgradesExplainCommand(),
		a.upgradesForecastCommand(), a.upgradesHistoryCommand(), a.freezeCommand(), a.haltCommand(), a.resumeCommand(), a.expediteCommand(), a.ordersCommand(), a.liftCommand())
}

// fleetOptions are the flags of every command that makes a pass over the fleet.
type fleetOptions struct {
	data    dataOptions
	store   storeOptions
	clients clientOptions
	roles   roleJobOptions
	scope   upgrade.Scope
	at      instant
}

func (o *fleetOptions) declare(cmd *cobra.Command) {
	o.data.declare(cmd)
	o.store.declare(cmd)
	o.clients.declare(cmd)
	o.roles.declare(cmd)
	cmd.Flags().Var((*nonEmpty)(&o.scope.Env), "ocm-env", "only the OCM environment of this `name`")
	complete(cmd, "ocm-env")
	wordsFlag(cmd, &o.scope.OrgIDs, "org-id", "only the organization with this `id`")
	wordsFlag(cmd, &o.scope.ExcludeOrgIDs, "exclude-org-id", "leave out the organization with this `id`")
	wordsFlag(cmd, &o.scope.Kinds, "rollout", "only this `kind` of rollout", plan.Kinds()...)
	cmd.Flags().BoolVar(&o.scope.IgnoreSTS, "ignore-sts-clusters", false, "leave STS clusters out of rollouts by labels")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

// declareReadOnly adds --at, which a command that writes must not have.
func (o *fleetOptions) declareReadOnly(cmd *cobra.Command) {
	o.declare(cmd)
	cmd.Flags().Var(&o.at, "at", "decide as of this time, such as 2026-03-03T09:30:00Z (default: now)")
	complete(cmd, "at")
}

// schemas returns the kinds of datafile that a pass reads.
func (o *fleetOptions) schemas() []string { return append(upgrade.Schemas(), o.roles.schemas()...) }

// prepare reads the desired state, and returns it with a reconciler that has no store yet.
func (a *app) prepare(ctx context.Context, o *fleetOptions) (*upgrade.Reconciler, upgrade.Input, error) {
	if err := o.roles.resolve(a.Getenv, &o.scope); err != nil {
		return nil, upgrade.Input{}, err
	}
	d, err := o.data.load(ctx, a.Env, o.schemas())
	if err != nil {
		return nil, upgrade.Input{}, err
	}
	input, err := a.input(ctx, o, d, a.clients(&o.clients))
	return a.reconciler(o), input, err
}

// reconciler returns one that has no store yet.
func (a *app) reconciler(o *fleetOptions) *upgrade.Reconciler {
	return &upgrade.Reconciler{Now: o.at.or(a.Now), Pretends: o.at.or(a.Now)().Sub(a.Now()).Abs() > time.Minute}
}

// input turns loaded data into the desired state of one pass.
func (a *app) input(ctx context.Context, o *fleetOptions, d data, clients *ocm.Pool) (input upgrade.Input, err error) {
	switch {
	case d.tree == nil:
		input, err = a.inputFromLogin(ctx, clients, o.scope)
	case rules.Alone(d.tree):
		input, err = a.inputFromLogin(ctx, clients, o.scope)
		input.AddRules(d.tree)
	default:
		input = upgrade.InputFromTree(d.tree, nil, o.scope)
	}
	input.Problems = append(input.Problems, d.problems...)
	input.Connector = connect.Connector{OCM: ocmprovider.Access{Clients: clients, Secrets: d.secrets, RoleJobs: o.roles.runner(d, a.Getenv)}}
	return input, err
}

func (a *app) inputFromLogin(ctx context.Context, clients *ocm.Pool, scope upgrade.Scope) (upgrade.Input, error) {
	login, err := ocm.LoadLogin(a.Getenv)
	if errors.Is(err, ocm.ErrNoLogin) {
		err = fmt.Errorf("no --data names an organization, and you are %w", err)
	}
	if err != nil {
		return upgrade.Input{}, err
	}
	fleet, err := connect.FleetOfLogin(ctx, clients, login, scope.Env, scope.OrgIDs)
	return upgrade.Input{Fleet: fleet, Scope: scope}, err
}

// planFleet makes a pass that writes nothing. Its only errors are of usage; other failures are in the result.
func (a *app) planFleet(ctx context.Context, o *fleetOptions) (*upgrade.Result, error) {
	return a.readFleet(ctx, o, func(*upgrade.Input, state.Store) {})
}

// readFleet is planFleet with a step just before the pass.
func (a *app) readFleet(ctx context.Context, o *fleetOptions, before func(*upgrade.Input, state.Store)) (*upgrade.Result, error) {
	r, input, err := a.prepare(ctx, o)
	if err != nil {
		return a.failedPass(o, err)
	}
	store, exists, err := a.readStore(ctx, &o.store, &o.data)
	if err != nil {
		return a.failedPass(o, err)
	}
	defer store.Close()
	if !exists {
		a.notef("There is no state at %s yet, so nothing counts as soaked.", store)
	}
	bar := a.startProgress("Reading OCM")
	defer bar.Stop()
	r.Store, r.Progress = store, bar.Set
	before(&input, store)
	return r.Plan(ctx, input), nil
}

// failedPass is the result of a pass that could not start, so that -o json still prints its document.
func (a *app) failedPass(o *fleetOptions, err error) (*upgrade.Result, error) {
	if isUsage(err) {
		return nil, err
	}
	return &upgrade.Result{At: o.at.or(a.Now)(), Problems: problemsOf(err)}, nil
}

func planView(result *upgrade.Result) view {
	return view{
		text:     func(w io.Writer, style term.Style) { report.WritePlan(w, style, result) },
		json:     func(w io.Writer) error { return report.WritePlanJSON(w, result) },
		problems: result.AllProblems(),
	}
}
