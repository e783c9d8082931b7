package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"drover/internal/app/api"
	"drover/internal/app/jobs"
	"drover/internal/app/ordering"
	"drover/internal/client/outbound"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// givesOrder marks the commands that do.
const givesOrder = "gives-order"

// fleetCommands work on what a service works on.
var fleetCommands = []string{"upgrades", "triggers", "deploy", "promotions", "labels", "announcements", "write-back", "policy", "state"}

// declareServer lets a running service do a command's work.
func (a *app) declareServer(cmd *cobra.Command) {
	cmd.Flags().Var((*nonEmpty)(&a.server), "server", "have the service at this `URL` do it, with the token in DROVER_TOKEN; no data, state or login is needed")
	complete(cmd, "server")
}

// ownWork are the flags that only mean something where a command does the work itself.
func ownWork(cmd *cobra.Command) []string {
	scratch := &cobra.Command{}
	new(applyOptions).declare(scratch)
	names := []string{"compare"}
	scratch.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if cmd.Flags().Lookup("at") == nil {
		return names
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains([]string{"ocm-env", "org-id", "exclude-org-id", "rollout"}, name)
	})
}

// checkServer refuses a typed flag that the service would ignore: an order must not land elsewhere, or wider, than its giver thinks.
func (a *app) checkServer(cmd *cobra.Command, typed []string) error {
	if a.server == "" {
		return a.checkLocal(cmd)
	}
	for _, name := range ownWork(cmd) {
		if slices.Contains(typed, name) {
			return problem.Usagef("--%s does not go with --server or DROVER_SERVER, since the service uses its own", name)
		}
	}
	// Without the service, these variables narrow an order.
	for _, name := range []string{"ocm-env", "org-id", "exclude-org-id"} {
		if cmd.Annotations[givesOrder] != "" && cmd.Flags().Changed(name) {
			return problem.Usagef("DROVER_%s does not narrow an order through the service; unset it, and give --org", variableOf(name))
		}
	}
	if slices.Contains(typed, "by") {
		a.host.PrintProblems(problem.List{problem.Warn(problem.Pos{}, "--by", "it is ignored, since the service gives an order the name that it has verified")})
	}
	return nil
}

// checkLocal keeps a command that cannot go through the service from passing for one that did.
func (a *app) checkLocal(cmd *cobra.Command) error {
	path := strings.Fields(cmd.CommandPath())[1:]
	if a.Getenv("DROVER_SERVER") == "" || len(path) == 0 || cmd.HasSubCommands() || !slices.Contains(fleetCommands, path[0]) {
		return nil
	}
	name := strings.Join(path, " ")
	if state := cmd.Flags().Lookup("state"); cmd.Name() == "apply" && state != nil && !state.Changed {
		return problem.Usagef("%s does not go through the service at DROVER_SERVER, and on another state it would not see the service's halts and freezes; "+
			"name the state with --state, or unset DROVER_SERVER", name)
	}
	a.host.PrintProblems(problem.List{problem.Warn(problem.Pos{}, "DROVER_SERVER", "%s does not go through the service; it uses this machine's data, state and login", name)})
	return nil
}

func (a *app) client() (*api.Client, error) {
	form := api.Form{JSON: a.output == outputJSON, Style: term.Detect(a.Stdout, a.Getenv)}
	options := outbound.Options{UserAgent: a.host.UserAgent(), Tune: outbound.TrustCertFile(a.Getenv)}
	return api.NewClient(a.server, strings.TrimSpace(a.Getenv("DROVER_TOKEN")), form, options)
}

// remotely shows what the service answers.
func (a *app) remotely(call func(*api.Client) (api.View, error)) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	return a.showAnswer(call(client))
}

// ask answers a question here, or has the service answer it.
func (a *app) ask(ctx context.Context, q api.Question, upgrades *jobs.Upgrades) error {
	if a.server != "" {
		return a.remotely(func(c *api.Client) (api.View, error) { return c.Ask(ctx, q) })
	}
	return a.showAnswer(q.Answer(ctx, ordering.Desk{Upgrades: upgrades}))
}

func (a *app) showAnswer(v api.View, err error) error {
	if err != nil {
		return err
	}
	return a.show(view{text: v.Text, json: v.JSON, problems: v.Problems, streamed: v.Streamed})
}

// scope is what the service needs to know of the flags. A command's own job has them already.
func (a *app) scope(o *fleetOptions) api.Scope {
	if a.server == "" {
		return api.Scope{}
	}
	s := o.upgrades.Scope
	return api.Scope{Env: s.Env, OrgIDs: s.OrgIDs, ExcludeOrgIDs: s.ExcludeOrgIDs, Kinds: s.Kinds, At: o.upgrades.At}
}
