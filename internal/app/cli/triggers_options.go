package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/client/kube"
	"drover/internal/client/webhook"
	"drover/internal/delivery/source"
	"drover/internal/delivery/trigger"
	"drover/internal/delivery/trigger/plan"
)

const maxSecretFile = 64 << 10

// triggerOptions are the flags that the trigger commands and the service share.
type triggerOptions struct {
	scope                  trigger.Scope
	trace                  bool
	webhookURL, secretFile nonEmpty
}

func (o *triggerOptions) declare(cmd *cobra.Command) {
	wordsFlag(cmd, &o.scope.Triggers, "trigger", "only this `trigger`", plan.Triggers()...)
	wordsFlag(cmd, &o.scope.SaasFiles, "saas-file-name", "only the saas file of this `name`")
	flags := cmd.Flags()
	flags.BoolVar(&o.scope.Internal, "internal", false, "only saas files whose pipelines run on an internal cluster")
	flags.BoolVar(&o.scope.External, "external", false, "only saas files whose pipelines run on an external cluster")
	flags.BoolVar(&o.trace, "include-trigger-trace", false, "pass the trigger and its reason to the pipeline")
	flags.Var(&o.webhookURL, "webhook-url", "post each deploy to this `URL` in place of creating a PipelineRun")
	flags.Var(&o.secretFile, "webhook-secret-file", "`file` with the secret that signs webhooks (default: the value of DROVER_WEBHOOK_SECRET)")
	complete(cmd, "webhook-url")
}

// triggerOutside checks the flags, and returns the clients that outlast a pass.
func (a *app) triggerOutside(o *triggerOptions) (*trigger.Outside, error) {
	switch {
	case o.scope.Internal && o.scope.External:
		return nil, usagef("give --internal or --external, or neither for both")
	case o.secretFile != "" && o.webhookURL == "":
		return nil, usagef("--webhook-secret-file needs --webhook-url")
	}
	agent := userAgent()
	outside := &trigger.Outside{Clients: source.NewClients(agent, a.Getenv), Kube: kube.NewPool(agent, a.Getenv), Trace: o.trace, Now: a.Now}
	if o.webhookURL == "" {
		return outside, nil
	}
	if !isWebURL(string(o.webhookURL)) {
		return nil, usagef("--webhook-url must be an http or https URL")
	}
	secret, err := o.webhookSecret(a.Getenv)
	if err != nil {
		return nil, fmt.Errorf("--webhook-secret-file: %w", err)
	}
	if secret == "" {
		return nil, usagef("--webhook-url needs a secret to sign with: give --webhook-secret-file or set DROVER_WEBHOOK_SECRET")
	}
	outside.Webhook = &webhook.Config{URL: string(o.webhookURL), Secret: secret, UserAgent: agent}
	return outside, nil
}

func (o *triggerOptions) webhookSecret(getenv func(string) string) (string, error) {
	if o.secretFile == "" {
		return getenv("DROVER_WEBHOOK_SECRET"), nil
	}
	return readSecretFile(string(o.secretFile))
}

func readSecretFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSecretFile+1))
	if len(text) > maxSecretFile {
		return "", fmt.Errorf("%s is over %d bytes, too large for a secret", path, maxSecretFile)
	}
	return strings.TrimRight(string(text), "\r\n"), err
}

// triggerInput turns loaded data into the input of one pass.
func triggerInput(outside *trigger.Outside, d data) (trigger.Input, error) {
	if d.tree == nil {
		return trigger.Input{}, usagef("triggers need saas files: give --data")
	}
	input := outside.Input(d.tree, d.settings, d.secrets)
	input.Problems = append(input.Problems, d.problems...)
	return input, nil
}
