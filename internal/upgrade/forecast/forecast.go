// Package forecast runs the real planner forward on a copy of the fleet. It does no I/O.
//
// Time jumps from event to event, on the grid of the daemon's passes. At each, only the
// clusters that could act take a turn; of identical ones, only the first few; and the rest
// are passed to the planner as stand-ins, each for many clusters.
package forecast

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/lib/yaml11"
	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
)

// Defaults of Options.
const (
	DefaultHorizon  = 90 * day
	DefaultInterval = 5 * time.Minute
)

const (
	day = 24 * time.Hour
	// overtime is how many events past the horizon are played, to tell "never" from "later".
	overtime = 1000
)

// Options are a forecast's question and assumptions.
type Options struct {
	// To is the version to reach. Without it, each cluster goes as far as it can.
	To version.Version
	// Interval is the time between passes.
	Horizon, Interval time.Duration
	Releases          []Release
	Durations         Durations
	// Stop, if set, ends the forecast before the first pass from then on, to show what holds each cluster at that time.
	Stop time.Time
	// Advise looks for the smallest change that meets a missed deadline. That takes some twenty further forecasts.
	Advise bool
}

// Release is a version that is assumed to appear. A zero At is now.
type Release struct {
	Version version.Version
	At      time.Time
}

func (r Release) String() string {
	if r.At.IsZero() {
		return r.Version.String()
	}
	return r.Version.String() + "@" + r.At.UTC().Format(time.RFC3339)
}

// UnmarshalText reads what String writes.
func (r *Release) UnmarshalText(text []byte) (err error) {
	name, at, dated := strings.Cut(string(text), "@")
	r.Version, err = version.Parse(version.Plain(name))
	if err == nil && dated {
		r.At, err = yaml11.ParseTime(at, time.UTC)
	}
	return err
}

// Check refuses options that make no sense, or that would take too long to play.
func (o Options) Check() error {
	const tenYears = 10 * 366 * day
	horizon, interval := cmp.Or(o.Horizon, DefaultHorizon), cmp.Or(o.Interval, DefaultInterval)
	switch {
	case horizon <= 0 || horizon > tenYears:
		return problem.Usagef("--horizon must be more than 0, and at most ten years")
	case interval < time.Second || interval > horizon:
		return problem.Usagef("--interval must be from a second to the horizon")
	case o.Durations.Fixed < 0 || o.Durations.Fixed > tenYears:
		return problem.Usagef("--upgrade-duration must be from 0 to ten years")
	}
	return nil
}

// world is what all rollouts of one forecast share. It does not change while they run.
type world struct {
	Options
	result     *upgrade.Result
	now, end   time.Time
	catalogues map[string]*catalogue
	runs       []*run
	// deadline is nil where no cluster has one.
	deadline *deadline.Fleet
}

// Run forecasts from a pass. It leaves the result as it was, and fails only if ctx ends.
func Run(ctx context.Context, result *upgrade.Result, options Options) (*Forecast, error) {
	w := &world{Options: options, result: result, now: result.At, catalogues: map[string]*catalogue{}}
	w.Horizon, w.Interval = cmp.Or(w.Horizon, DefaultHorizon), cmp.Or(w.Interval, DefaultInterval)
	for _, org := range result.Orgs {
		w.now = later(w.now, org.At)
		for _, rollout := range org.Rollouts {
			known := w.catalogueOf(rollout.ID)
			for _, m := range rollout.Members {
				known.learn(m)
			}
		}
	}
	w.end = w.now.Add(w.Horizon)
	w.Releases = slices.SortedStableFunc(slices.Values(w.Releases), func(a, b Release) int { return a.At.Compare(b.At) })
	w.cast(func(rollout *upgrade.RolloutResult) bool { return rollout.ID.Addon == "" || w.To.IsZero() })
	groups := w.groups()
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, group := range groups {
		workers.Go(func() error { return w.play(ctx, group) })
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}

	w.judge()
	if w.Advise && w.deadline != nil && w.deadline.Verdict.Missed() {
		w.advise(ctx, groups)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return w.document(w.To), nil
}

// cast makes a run for each rollout that is wanted and has members.
func (w *world) cast(wanted func(*upgrade.RolloutResult) bool) {
	w.runs = nil
	for _, org := range w.result.Orgs {
		first := len(w.runs)
		for _, rollout := range org.Rollouts {
			if len(rollout.Members) > 0 && wanted(rollout) {
				w.runs = append(w.runs, newRun(w, org, rollout))
			}
		}
		linkNeighbours(w.runs[first:])
	}
}

// groups links publishers and inheritors, and returns the sets that must move in step.
func (w *world) groups() (groups [][]*run) {
	byKey := map[string]*run{}
	for _, r := range w.runs {
		if !r.source.Stopped {
			byKey[r.ID.Key()] = r
		}
	}
	for _, r := range w.runs {
		r.publishers = make([]*run, len(r.Publishers))
		for i, pub := range r.Publishers {
			if other := byKey[pub.ID.Key()]; other != nil && !r.source.Stopped {
				r.publishers[i], other.inheritors = other, append(other.inheritors, r)
			}
		}
	}
	grouped := map[*run]bool{nil: true}
	for _, r := range w.runs {
		var group []*run
		for queue := []*run{r}; len(queue) > 0 && !r.source.Stopped; queue = queue[1:] {
			if next := queue[0]; !grouped[next] {
				grouped[next], group = true, append(group, next)
				queue = slices.Concat(queue, next.publishers, next.inheritors, next.neighbours)
			}
		}
		if group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

// play takes a group to its rest, or some way past the horizon.
func (w *world) play(ctx context.Context, group []*run) error {
	for _, r := range group {
		r.prepare()
	}
	for _, r := range group {
		r.begin()
	}
	now, until := w.now, w.playedUntil(group)
	for left := overtime; left > 0 && ctx.Err() == nil; {
		next := never
		for _, r := range group {
			next = earlier(next, r.next)
		}
		if next.Equal(never) || !w.Stop.IsZero() && !next.Before(w.Stop) {
			break
		}
		now = later(w.tick(next), now.Add(w.Interval))
		if now.After(until) {
			left--
		}
		w.step(group, now)
	}
	rest := !slices.ContainsFunc(group, func(r *run) bool { return !r.next.Equal(never) })
	for _, r := range group {
		r.readPublishers(now)
	}
	for _, r := range group {
		r.finish(now, rest)
	}
	return ctx.Err()
}

// step is one pass. An inheritor sees its publishers as the pass before left them, and
// neighbours see each other's upgrades end before either books.
func (w *world) step(group []*run, now time.Time) {
	due := slices.DeleteFunc(slices.Clone(group), func(r *run) bool {
		return r.next.After(now) && !slices.ContainsFunc(r.neighbours, func(n *run) bool { return !n.next.After(now) })
	})
	for _, r := range due {
		r.readPublishers(now.Add(-w.Interval))
	}
	moved := slices.DeleteFunc(slices.Clone(due), func(r *run) bool { return !r.land(now) })
	for _, r := range due {
		r.pass(now)
	}
	for _, r := range moved {
		for _, inheritor := range r.inheritors {
			inheritor.wakeClasses(now.Add(w.Interval), nil)
		}
	}
}

// tick returns the first pass at or after a time.
func (w *world) tick(t time.Time) time.Time {
	return w.now.Add((t.Sub(w.now) + w.Interval - 1) / w.Interval * w.Interval)
}

// never is later than any event, and near enough for a Duration to reach.
var never = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
