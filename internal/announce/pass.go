// Package announce tells a Slack channel when a cluster's upgrade starts, and when its file names a new version.
package announce

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"drover/internal/announce/clusters"
	"drover/internal/announce/plan"
	"drover/internal/client/kube"
	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
)

// clustersAtOnce is how many clusters are read side by side.
const clustersAtOnce = 10

// Schemas returns the kinds of datafile that a pass reads.
func Schemas() []string { return append(clusters.Schemas(), workspaceSchema) }

// Options say which clusters a pass covers, and whether it posts.
type Options struct {
	// Internal and External each leave out the other kind of cluster.
	Internal, External bool
	// Init records what is due, and posts nothing.
	Init bool
}

// Pass is one look at all clusters.
type Pass struct {
	Options
	Tree    *appinterface.Tree
	Secrets secret.Reader
	Store   state.Store
	OCM     *ocm.Pool
	Kube    *kube.Pool
	// Slack has the API's address. The workspace file gives the rest.
	Slack notify.Slack
	Now   time.Time
	// Problems are those of loading the data.
	Problems problem.List
}

// Run makes the pass. Without apply, it neither writes nor contacts Slack.
func (p *Pass) Run(ctx context.Context, apply bool) *Result {
	files, mistakes := clusters.Load(p.Tree)
	result := NewResult(apply, slices.Concat(p.Problems, mistakes))
	files = slices.DeleteFunc(files, func(f *clusters.File) bool { return f.Spec == nil || f.Disabled(plan.Integration) })
	due, known := p.observe(ctx, files, result)
	if !p.Init && !known {
		if err := checkStore(ctx, p.Store); err != nil {
			result.fail(problem.Of(err)...)
			return result
		}
	}
	if p.Init {
		p.record(ctx, due, result)
	} else {
		p.announce(ctx, due, result)
	}
	result.Problems = append(problem.List{}, result.Problems.Sorted()...)
	return result
}

func (p *Pass) covers(f *clusters.File) bool {
	return !p.Internal && !p.External || p.Internal == f.Internal
}

// observe returns the messages that are due, starts first, and whether the store had the key of any message.
func (p *Pass) observe(ctx context.Context, files []*clusters.File, result *Result) (due []mark, known bool) {
	seen := make([]observation, len(files))
	parallel.Each(clustersAtOnce, files, func(i int, f *clusters.File) {
		if p.covers(f) {
			p.observeStart(ctx, f, &seen[i])
		}
		// Or the process for the other clusters would find a store in use, and announce them all as new.
		if p.covers(f) || p.Init {
			p.observeVersion(ctx, f, &seen[i])
		}
	})
	var starts, versions []mark
	for i, o := range seen {
		if p.covers(files[i]) {
			result.Clusters++
		}
		result.Problems = append(result.Problems, o.mistakes...)
		result.fail(o.failures...)
		for _, m := range o.marks {
			known = known || m.stored.Revision != ""
			switch {
			case m.announced:
			case m.Kind == plan.Started:
				starts = append(starts, m)
			default:
				versions = append(versions, m)
			}
		}
	}
	return append(starts, versions...), known
}

// record marks the messages as announced.
func (p *Pass) record(ctx context.Context, due []mark, result *Result) {
	result.Init = true
	if !result.Applied {
		result.addAll(due, Planned)
		return
	}
	for _, m := range due {
		if err := m.claim(ctx, p.Store); err != nil && !errors.Is(err, state.ErrConflict) {
			result.failMessage(m, err)
		} else {
			result.add(m, Recorded)
		}
	}
	if err := markInitialized(ctx, p.Store); err != nil {
		result.fail(problem.New(problem.Pos{}, "--init", "%v", err))
	}
}

func (p *Pass) announce(ctx context.Context, due []mark, result *Result) {
	channel, mistakes := findChannel(p.Tree)
	result.Problems = append(result.Problems, mistakes...)
	switch {
	case !result.Applied:
		result.addAll(due, Planned)
		return
	case len(due) == 0:
		return
	case mistakes.Failed():
		result.addAll(due, Failed)
		return
	}
	bot, err := p.connect(ctx, channel)
	if err != nil {
		result.fail(problem.New(channel.pos, "Slack", "%v", err))
		result.addAll(due, Failed)
		return
	}
	for _, m := range due {
		switch err := p.post(ctx, bot, m); {
		case errors.Is(err, errTaken):
			continue
		case err != nil:
			result.failMessage(m, err)
			continue
		case bot.groups[m.Handle()] == "":
			result.Problems = append(result.Problems, problem.Warn(m.file.Pos(), m.file.Subject(), "Slack has no user group %s, so nobody was mentioned", m.Handle()))
		}
		result.add(m, Posted)
	}
}

var errTaken = errors.New("another process has claimed the message")

// post claims first: a kill then loses one message, where the other order would repeat it.
func (p *Pass) post(ctx context.Context, bot *bot, m mark) error {
	err := m.claim(ctx, p.Store)
	if errors.Is(err, state.ErrConflict) {
		return errTaken
	}
	if err != nil {
		return err
	}
	failure := bot.post(ctx, m.Message)
	if failure == nil {
		return nil
	}
	if err := m.release(ctx, p.Store); err != nil {
		return fmt.Errorf("%w; it will not be tried again, since %s could not be released: %w", failure, m.Key, err)
	}
	return failure
}
