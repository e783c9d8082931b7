package cli

import (
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/tell"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/notify"
)

// notifyOptions say who is told of upgrades and deploys.
type notifyOptions struct {
	slackWebhook, slackChannel, slackAPI, url nonEmpty
	kinds                                     []journal.Kind
	digestAt                                  string
}

func (o *notifyOptions) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&o.slackWebhook, "slack-webhook-url", "notify this Slack incoming webhook `URL`; it is a secret, so prefer the variable")
	flags.Var(&o.slackChannel, "slack-channel", "notify this Slack `channel`, as the bot whose token is in DROVER_SLACK_TOKEN")
	flags.Var(&o.slackAPI, "slack-api-url", "`URL` of Slack's API, for a bot (default: https://slack.com/api)")
	flags.Var(&o.url, "notify-url", "post each notification to this `URL` as JSON, signed with DROVER_NOTIFY_SECRET if that is set")
	for _, name := range []string{"slack-webhook-url", "slack-channel", "slack-api-url", "notify-url"} {
		complete(cmd, name)
	}
}

// declareKinds adds the flags that only news of upgrades has.
func (o *notifyOptions) declareKinds(cmd *cobra.Command) {
	wordsFlag(cmd, &o.kinds, "notify-kinds", "notify only of this `kind`; the default leaves out bookings and the digest", notify.KindNames()...)
	cmd.Flags().StringVar(&o.digestAt, "digest-at", "08:00", "`time` of day, in UTC, from which the digest is due")
	complete(cmd, "digest-at")
}

// config checks the flags of a command that has declared the kinds too.
func (o *notifyOptions) config(host workspace.Host) (tell.Config, error) {
	at, err := time.Parse("15:04", o.digestAt)
	if err != nil {
		return tell.Config{}, problem.Usagef("--digest-at is %q, and must be a time of day in UTC, such as 08:00", o.digestAt)
	}
	sinks, err := o.sinks(host)
	return tell.Config{
		Sinks: sinks, Kinds: o.kinds, DigestAt: time.Duration(at.Hour())*time.Hour + time.Duration(at.Minute())*time.Minute,
		Slack: notify.Slack{Token: host.Getenv("DROVER_SLACK_TOKEN"), API: string(o.slackAPI), UserAgent: host.UserAgent()},
	}, err
}

// sinks checks the flags, and returns whom they name.
func (o *notifyOptions) sinks(host workspace.Host) (sinks []notify.Sink, err error) {
	for name, value := range map[string]nonEmpty{"slack-webhook-url": o.slackWebhook, "slack-api-url": o.slackAPI, "notify-url": o.url} {
		if value != "" && !isWebURL(string(value)) {
			return nil, problem.Usagef("--%s must be an http or https URL", name)
		}
	}
	slack := notify.Slack{WebhookURL: string(o.slackWebhook), Channel: string(o.slackChannel), Token: host.Getenv("DROVER_SLACK_TOKEN"), API: string(o.slackAPI), UserAgent: host.UserAgent()}
	switch {
	case slack.WebhookURL != "" && slack.Channel != "":
		return nil, problem.Usagef("give --slack-webhook-url or --slack-channel, not both")
	case slack.Channel != "" && slack.Token == "":
		return nil, problem.Usagef("--slack-channel needs the bot's token in DROVER_SLACK_TOKEN")
	case slack.WebhookURL != "" || slack.Channel != "":
		sinks = append(sinks, slack)
	}
	if o.url != "" {
		sinks = append(sinks, notify.Webhook{URL: string(o.url), Secret: host.Getenv("DROVER_NOTIFY_SECRET"), UserAgent: host.UserAgent()})
	}
	return sinks, nil
}

// isWebURL gives no reason, since the URL may be a secret.
func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
