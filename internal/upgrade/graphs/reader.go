package graphs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"drover/internal/lib/memo"
	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/route"
)

// maxChannels bounds the requests for a goal that is far ahead, such as a mistyped one.
const maxChannels = 16

// channelName keeps a provider's text out of paths and state keys.
var channelName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Reader reads the graphs of one pass, each at most once. It is safe for concurrent use.
type Reader struct {
	source *Source
	store  state.Store
	keep   bool
	now    time.Time

	channels memo.Map[key, channel]
	spans    memo.Map[Span, Found]
}

// Span is the channels from one up to that of a minor.
type Span struct {
	// Where is a service's address, a folder or a file.
	Where   string
	Channel string
	// Goal is zero for as far as there are channels.
	Goal version.Minor
}

// Found is the graph of a span.
type Found struct {
	plan.Graph
	// Channels are those that it is made of; none for a file.
	Channels []string
	// Missing says which channels the place lacks, if it has others.
	Missing  string
	Problems problem.List
}

// channel is one graph as this pass has it. With a failure, it is the last good copy, if there is one.
type channel struct {
	snapshot
	key     key
	name    string
	absent  bool
	failure string
	// unstored says why the state has no copy of it.
	unstored error
}

// Begin starts a pass that falls back on the store's copies. With keep, it also renews them.
func (s *Source) Begin(store state.Store, keep bool, now time.Time) *Reader {
	return &Reader{source: s, store: store, keep: keep, now: now}
}

// Read returns the graphs of a span as one.
func (r *Reader) Read(ctx context.Context, span Span) Found {
	return r.spans.Value(span, func() Found { return r.join(r.walk(ctx, span)) })
}

// walk reads the span's channels in order.
func (r *Reader) walk(ctx context.Context, span Span) (read []channel) {
	from := r.source.placeOf(span.Where)
	if _, single := from.(file); single {
		return []channel{r.channel(ctx, from, key{where: span.Where})}
	}
	if !channelName.MatchString(span.Channel) {
		return []channel{{failure: fmt.Sprintf("update graph: %q is not the name of a channel", span.Channel)}}
	}
	// The first may be absent, since the next one holds its releases too.
	last := r.channel(ctx, from, key{span.Where, span.Channel})
	read = append(read, last)

	group, minor, numbered := plan.SplitChannel(span.Channel)
	open := span.Goal == version.Minor{}
	for tries := 1; numbered && tries < maxChannels && (open || minor.Compare(span.Goal) < 0); tries++ {
		if last.failure != "" && last.graph == nil {
			break
		}
		minor = plan.MinorAfter(group, minor)
		last = r.channel(ctx, from, key{span.Where, group + "-" + minor.String()})
		if last.absent && minor.X < span.Goal.X {
			minor = version.Minor{X: minor.X + 1}
			last = r.channel(ctx, from, key{span.Where, group + "-" + minor.String()})
		}
		if last.absent && open {
			break
		}
		read = append(read, last)
	}
	return read
}

func (r *Reader) join(read []channel) (found Found) {
	var graphs []*route.Graph
	var absent []string
	found.ReadAt = r.now
	for _, c := range read {
		if c.graph != nil {
			graphs = append(graphs, c.graph)
		}
		if c.graph != nil && c.key.channel != "" {
			found.Channels = append(found.Channels, c.key.channel)
		}
		if c.unstored != nil {
			found.Problems = append(found.Problems, problem.New(problem.Pos{}, "", "keep a copy of the update graph %s: %v", c.name, c.unstored))
		}
		if c.absent {
			absent = append(absent, c.name)
		}
		if c.failure != "" {
			found.fail(c.failure, c.readAt)
		}
	}

	missing := "there is no update graph " + strings.Join(absent, ", nor ")
	switch {
	case len(graphs) > 0:
		found.Graph.Graph = route.Join(graphs...)
		if len(absent) > 0 {
			found.Missing = missing
		}
	case found.Failure == "":
		found.fail(missing, time.Time{})
	}
	return found
}

// fail notes a graph that could not be read, and the time of the copy that stands in.
func (f *Found) fail(cause string, copied time.Time) {
	f.Failure = cmp.Or(f.Failure, cause)
	if copied.Before(f.ReadAt) {
		f.ReadAt = copied
	}
	if !copied.IsZero() {
		cause += "; going on with the copy from " + plan.When(copied)
	}
	f.Problems = append(f.Problems, problem.New(problem.Pos{}, "", "%s", cause))
}

func (r *Reader) channel(ctx context.Context, from place, k key) channel {
	return r.channels.Value(k, func() channel {
		c := channel{key: k, name: from.name(k.channel)}
		text, err := from.fetch(ctx, k.channel)
		if err == nil {
			c.snapshot, err = r.source.decode(k, text, r.now)
		}
		if err != nil {
			return r.fallBack(ctx, c, err)
		}
		if r.keep && r.now.Sub(c.storedAt) >= renewAfter {
			c.unstored = storeCopy(ctx, r.store, k, text, r.now)
			if c.unstored == nil {
				c.storedAt = r.now
			}
		}
		r.source.remember(k, c.snapshot)
		return c
	})
}

// fallBack takes the last good copy. A channel that once had releases and now has none has failed too.
func (r *Reader) fallBack(ctx context.Context, c channel, cause error) channel {
	stored, err := loadCopy(ctx, r.store, c.key)
	c.snapshot = r.source.recall(c.key)
	if err == nil && stored.readAt.After(c.readAt) {
		c.snapshot = stored
	}
	if errors.Is(cause, errAbsent) && c.graph == nil && err == nil && c.key.channel != "" {
		c.absent = true
		return c
	}
	if errors.Is(cause, errAbsent) {
		cause = errors.New("it is missing, or has no releases")
	}
	c.failure = fmt.Sprintf("update graph %s: %v", c.name, cause)
	if err != nil {
		c.failure += fmt.Sprintf(" (and its stored copy: %v)", err)
	}
	return c
}
