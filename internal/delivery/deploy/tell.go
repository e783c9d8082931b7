package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"drover/internal/data/secret"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/problem"
	"drover/internal/runtime/notify"
)

// mostCauses bounds the errors in a message.
const mostCauses = 3

type workspace struct {
	Token        secret.Ref `yaml:"token"`
	Integrations []struct {
		Name  string     `yaml:"name"`
		Token secret.Ref `yaml:"token"`
	} `yaml:"integrations"`
}

// sinks adds the channel that the saas file names.
func (r *run) sinks(ctx context.Context) []notify.Sink {
	named := r.File.Slack
	if named == nil || named.Workspace.Doc == nil {
		return r.Sinks
	}
	var w workspace
	problems := r.Tree.Decode(named.Workspace.Doc, &w)
	for _, integration := range w.Integrations {
		if integration.Name == manifest.Integration {
			w.Token = integration.Token
		}
	}
	token, err := r.Secrets.Read(ctx, w.Token)
	if problems.Failed() {
		err = problems.Errors()[0]
	}
	if err != nil {
		r.warn("slack", err)
		return r.Sinks
	}
	bot := r.Slack
	bot.Token, bot.Channel = token, named.Channel
	return append(slices.Clip(r.Sinks), bot)
}

func (r *run) warn(sink string, err error) {
	r.Problems = append(r.Problems, problem.Warn(r.File.Pos, "notify "+sink, "%v", err))
}

func (r *run) tell(ctx context.Context, sinks []notify.Sink, messages ...notify.Message) {
	ctx, cancel := context.WithTimeout(ctx, afterwards)
	defer cancel()
	for _, sink := range sinks {
		if _, err := sink.Send(ctx, messages); err != nil {
			r.warn(sink.Name(), err)
		}
	}
}

func (r *run) message(what, detail string) notify.Message {
	text := fmt.Sprintf("The deploy of %s to %s %s%s", r.File.Name, r.Environment, what, detail)
	return notify.Message{
		ID: fmt.Sprintf("deploy-%s-%d", what, r.Now().UnixNano()), Kind: "deploy-" + what, Text: strings.TrimSpace(text + ". " + r.Context), Event: r.Outcome,
	}
}

// messages returns the result and, for a file that asks for events, a line for each action.
func (o *Outcome) messages(r *run) (messages []notify.Message) {
	if slack := r.File.Slack; slack != nil && slack.Output == "events" {
		for i, a := range o.steps {
			if a.Status == Done {
				messages = append(messages, notify.Message{ID: fmt.Sprintf("deploy-action-%d-%d", r.Now().UnixNano(), i), Kind: "deploy-action", Text: a.String(), Event: a})
			}
		}
	}
	// The result comes first, so that a rate limit cuts off only the details.
	switch errs := o.Problems.Errors(); {
	case len(errs) > 0:
		return slices.Insert(messages, 0, r.message("failed", ": "+errs[:min(len(errs), mostCauses)].Text()))
	case !r.File.SkipSuccessNotifications:
		return slices.Insert(messages, 0, r.message("succeeded", ""))
	}
	return messages
}
