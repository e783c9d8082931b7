package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/client/webhook"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/problem"
)

// triggerOptions are the flags that the trigger commands and the service share.
type triggerOptions struct {
	config                 jobs.TriggersConfig
	webhookURL, secretFile nonEmpty
}

func (o *triggerOptions) declare(cmd *cobra.Command) {
	wordsFlag(cmd, &o.config.Scope.Triggers, "trigger", "only this `trigger`", plan.Triggers()...)
	wordsFlag(cmd, &o.config.Scope.SaasFiles, "saas-file-name", "only the saas file of this `name`")
	flags := cmd.Flags()
	flags.BoolVar(&o.config.Scope.Internal, "internal", false, "only saas files whose pipelines run on an internal cluster")
	flags.BoolVar(&o.config.Scope.External, "external", false, "only saas files whose pipelines run on an external cluster")
	flags.BoolVar(&o.config.Trace, "include-trigger-trace", false, "pass the trigger and its reason to the pipeline")
	flags.BoolVar(&o.config.Queue, "queue", false, "leave each deploy in the state for 'drover run --jobs deploys', in place of creating a PipelineRun")
	flags.Var(&o.webhookURL, "webhook-url", "post each deploy to this `URL` in place of creating a PipelineRun")
	flags.Var(&o.secretFile, "webhook-secret-file", "`file` with the secret that signs webhooks (default: the value of DROVER_WEBHOOK_SECRET)")
	complete(cmd, "webhook-url")
}

// resolve checks the flags, and reads the webhook's secret.
func (o *triggerOptions) resolve(host workspace.Host) (cfg jobs.TriggersConfig, err error) {
	cfg = o.config
	switch {
	case cfg.Scope.Internal && cfg.Scope.External:
		return cfg, problem.Usagef("give --internal or --external, or neither for both")
	case cfg.Queue && o.webhookURL != "":
		return cfg, problem.Usagef("--webhook-url cannot go with --queue or the deploys job: a deploy is started in one way only")
	case o.secretFile != "" && o.webhookURL == "":
		return cfg, problem.Usagef("--webhook-secret-file needs --webhook-url")
	case o.webhookURL == "":
		return cfg, nil
	case !isWebURL(string(o.webhookURL)):
		return cfg, problem.Usagef("--webhook-url must be an http or https URL")
	}
	secret := host.Getenv("DROVER_WEBHOOK_SECRET")
	if o.secretFile != "" {
		secret, err = workspace.ReadSecretFile(string(o.secretFile))
		if err != nil {
			return cfg, fmt.Errorf("--webhook-secret-file: %w", err)
		}
	}
	if secret == "" {
		return cfg, problem.Usagef("--webhook-url needs a secret to sign with: give --webhook-secret-file or set DROVER_WEBHOOK_SECRET")
	}
	cfg.Webhook = &webhook.Config{URL: string(o.webhookURL), Secret: secret, UserAgent: host.UserAgent()}
	return cfg, nil
}
