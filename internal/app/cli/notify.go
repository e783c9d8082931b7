package cli

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake/orders"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

// choresWithin bounds what follows a pass.
const choresWithin = 20 * time.Second

// notifyOptions say who is told of upgrades and deploys.
type notifyOptions struct {
	slackWebhook, slackChannel, slackAPI, url nonEmpty
	// sinks is set by resolve.
	sinks []notify.Sink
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

func (o *notifyOptions) resolve(getenv func(string) string) error {
	for name, value := range map[string]nonEmpty{"slack-webhook-url": o.slackWebhook, "slack-api-url": o.slackAPI, "notify-url": o.url} {
		if value != "" && !isWebURL(string(value)) {
			return usagef("--%s must be an http or https URL", name)
		}
	}
	slack := notify.Slack{WebhookURL: string(o.slackWebhook), Channel: string(o.slackChannel), Token: getenv("DROVER_SLACK_TOKEN"), API: string(o.slackAPI), UserAgent: userAgent()}
	switch {
	case slack.WebhookURL != "" && slack.Channel != "":
		return usagef("give --slack-webhook-url or --slack-channel, not both")
	case slack.Channel != "" && slack.Token == "":
		return usagef("--slack-channel needs the bot's token in DROVER_SLACK_TOKEN")
	case slack.WebhookURL != "" || slack.Channel != "":
		o.sinks = append(o.sinks, slack)
	}
	if o.url != "" {
		o.sinks = append(o.sinks, notify.Webhook{URL: string(o.url), Secret: getenv("DROVER_NOTIFY_SECRET"), UserAgent: userAgent()})
	}
	return nil
}

// isWebURL gives no reason, since the URL may be a secret.
func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// chores sends what the journal has gained since a time. After a pass that has checked the clock, it also prunes the
// journal and the orders. Its failures are only warnings.
func (a *app) chores(ctx context.Context, store state.Store, o *notifyOptions, began time.Time, pass *upgrade.Result) (warnings problem.List) {
	if pass.WrongClock() {
		return nil
	}
	do := func(what string, chore func(context.Context) error) {
		bounded, cancel := context.WithTimeout(ctx, choresWithin)
		defer cancel()
		if err := chore(bounded); err != nil && ctx.Err() == nil {
			for _, p := range problemsOf(err) {
				warnings = append(warnings, problem.Warn(problem.Pos{}, what, "%s", p.Message))
			}
		}
	}
	for _, sink := range o.sinks {
		do(fmt.Sprint("notify ", sink.Name()), func(ctx context.Context) error { return notify.Relay(ctx, store, sink, began, a.Now()) })
	}
	// The clock may have jumped since the pass checked it.
	if pass.ClockChecked() {
		do("journal", func(ctx context.Context) error { return journal.Prune(ctx, store, pass.At) })
		do("orders", func(ctx context.Context) error { return orders.Prune(ctx, store, pass.At) })
	}
	return warnings
}
