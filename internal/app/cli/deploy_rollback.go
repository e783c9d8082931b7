package cli

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/delivery/promotion"
	"drover/internal/lib/problem"
)

var commitOrItsStart = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

func (a *app) deployRollbackCommand() *cobra.Command {
	var where workspace.Config
	var request promotion.RollbackRequest
	var by nonEmpty
	cmd := &cobra.Command{
		Use: "rollback", Short: "Move the ref back to the last good commit, in the working tree or by merge request",
		Args: arguments(), ValidArgsFunction: cobra.NoFileCompletions,
		Example: `  drover deploy rollback --saas-file-name saas-shop --env-name production --reason "Checkout fails"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			request.By, request.To = a.author(by), strings.ToLower(request.To)
			if err := checkRollback(request); err != nil {
				return err
			}
			result, err := jobs.Rollback(cmd.Context(), a.open(where), request)
			if problem.IsUsage(err) {
				return err
			}
			if err != nil {
				result = promotion.NewRollbackResult(!request.DryRun, problem.Of(err))
			}
			return a.show(view{text: result.WriteText, json: asJSON(result), problems: result.Problems})
		},
	}
	declareDataAndState(cmd, &where)
	declareRepo(cmd, &where.Repo)
	flags := cmd.Flags()
	flags.Var((*nonEmpty)(&request.SaasFile), "saas-file-name", "`name` of the saas file")
	flags.Var((*nonEmpty)(&request.Environment), "env-name", "`name` of the environment")
	flags.Var((*nonEmpty)(&request.Template), "resource-template", "only the targets of the resource template of this `name`")
	flags.Var((*nonEmpty)(&request.To), "to", "the `commit` to go to (default: the last good one)")
	flags.Var((*nonEmpty)(&request.Reason), "reason", "why, as `text` for the journal and the merge request")
	flags.Var(&by, "by", "`name` of who rolls back (default: your user name)")
	flags.BoolVar(&request.DryRun, "dry-run", false, "show the edit, and write nothing")
	onlyTyped(cmd, "saas-file-name", "env-name", "resource-template", "to", "dry-run")
	return cmd
}

func checkRollback(request promotion.RollbackRequest) error {
	switch {
	case request.SaasFile == "" || request.Environment == "":
		return problem.Usagef("give both --saas-file-name and --env-name")
	case strings.TrimSpace(request.Reason) == "":
		return problem.Usagef("say why with --reason")
	case request.To != "" && !commitOrItsStart.MatchString(request.To):
		return problem.Usagef("--to takes a commit of 7 to 40 hex digits, not %q", request.To)
	}
	return nil
}
