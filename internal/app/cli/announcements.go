package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/announce"
	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
)

func (a *app) announcementsCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "announcements",
		Short:   "Tell a Slack channel when a cluster's upgrade starts, and when it runs a new version",
		Example: "  drover announcements plan --data app-interface --config config.toml",
	}, a.announcementsPass("plan", "Show which messages apply would post; write nothing, and leave Slack alone"),
		a.announcementsPass("apply", "Post the messages that are due. A new state needs --init once"))
}

func (a *app) announcementsPass(verb, short string) *cobra.Command {
	var where workspace.Config
	var cfg jobs.AnnouncementsConfig
	var detailed bool
	apply := verb == "apply"
	cmd := &cobra.Command{
		Use: verb, Short: short, Args: arguments(), ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  drover announcements " + verb + " --data app-interface --config config.toml --state state.db",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cfg.SlackAPI != "" && !isWebURL(cfg.SlackAPI) {
				return problem.Usagef("--slack-api-url must be an http or https URL")
			}
			result, err := jobs.NewAnnouncements(a.open(where), cfg).Pass(cmd.Context(), apply)
			if problem.IsUsage(err) {
				return err
			}
			if err != nil {
				result = announce.NewResult(apply, problem.Of(err))
			}
			return a.show(view{text: result.WriteText, json: asJSON(result), problems: result.Problems, changes: detailed && len(result.Actions) > 0})
		},
	}
	declareDataAndState(cmd, &where)
	flags := cmd.Flags()
	flags.BoolVar(&cfg.Internal, "internal", false, "only the clusters whose file says internal: true")
	flags.BoolVar(&cfg.External, "external", false, "only the other clusters")
	flags.BoolVar(&cfg.Init, "init", false, "record all that is due as announced, and post nothing")
	// A variable left over from the triggers' first run would silence every message.
	onlyTyped(cmd, "init")
	if apply {
		flags.Var((*nonEmpty)(&cfg.SlackAPI), "slack-api-url", "`URL` of Slack's API (default: https://slack.com/api, or GovSlack's with GOV_SLACK=true)")
		complete(cmd, "slack-api-url")
	} else {
		flags.BoolVar(&detailed, "detailed-exitcode", false, "exit with 3 if messages are due and nothing failed")
	}
	return cmd
}
