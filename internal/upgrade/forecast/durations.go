package forecast

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade/plan"
)

// LookBack is how much of the journal says how long upgrades take.
const LookBack = 90 * day

// work is a kind of upgrade.
type work int

const (
	wholeCluster work = iota
	controlPlane
	nodePool
	addon
	kubernetesCluster
	works
)

func (c *cluster) workOf(h *hop) work {
	return workOf(c.Traits.Stream, c.run.ID.Addon, h.pool, c.Hosted)
}

func workOf(stream plan.Stream, addonID, pool string, hosted bool) work {
	switch {
	case addonID != "":
		return addon
	case pool != "":
		return nodePool
	case hosted:
		return controlPlane
	case stream == plan.Kubernetes:
		return kubernetesCluster
	}
	return wholeCluster
}

type clusterWork struct {
	clusterID string
	work      work
}

// Durations say how long upgrades take. The zero value has the defaults.
type Durations struct {
	// Fixed, if set, is for every upgrade.
	Fixed time.Duration
	// These are sorted.
	own   map[clusterWork][]time.Duration
	fleet [works][]time.Duration
}

// Times reports whether an entry says how long an upgrade took. DurationsFrom needs no other.
func Times(e journal.Entry) bool { return e.Kind == journal.Finished && !e.Start.IsZero() }

// DurationsFrom takes the time from each finished upgrade's start to the pass that saw it done.
func DurationsFrom(entries iter.Seq[*journal.Entry]) Durations {
	d := Durations{own: map[clusterWork][]time.Duration{}}
	for e := range entries {
		if took := e.At.Sub(e.Start).Truncate(time.Minute); Times(*e) && took > 0 {
			key := clusterWork{e.ClusterID, workOf(plan.Stream(e.Stream), e.Addon, e.Pool, e.Hosted)}
			d.own[key], d.fleet[key.work] = append(d.own[key], took), append(d.fleet[key.work], took)
		}
	}
	for _, samples := range d.own {
		slices.Sort(samples)
	}
	for _, samples := range d.fleet {
		slices.Sort(samples)
	}
	return d
}

// of prefers the median of the cluster's own upgrades to that of the fleet's.
func (d Durations) of(clusterID string, w work) time.Duration {
	if d.Fixed > 0 {
		return d.Fixed
	}
	for _, samples := range [][]time.Duration{d.own[clusterWork{clusterID, w}], d.fleet[w]} {
		if len(samples) > 0 {
			return samples[(len(samples)-1)/2]
		}
	}
	return [works]time.Duration{90 * time.Minute, time.Hour, 30 * time.Minute, 15 * time.Minute, 90 * time.Minute}[w]
}

func (d Durations) describe(used [works]bool) string {
	if d.Fixed > 0 {
		return "Every upgrade takes " + timetext.Span(d.Fixed) + "."
	}
	var parts []string
	own := "."
	if len(d.own) > 0 {
		own = ". A cluster's own record comes first."
	}
	for w, name := range [works]string{"a cluster", "a control plane", "a node pool", "an add-on", "a Kubernetes cluster"} {
		source := "a default"
		if n := len(d.fleet[w]); n > 0 {
			source = "the median of " + term.Count(n, "upgrade") + " in the journal"
		}
		if used[w] || w == int(wholeCluster) && used == [works]bool{} {
			parts = append(parts, fmt.Sprintf("%s for %s (%s)", timetext.Span(d.of("", work(w))), name, source))
		}
	}
	return "An upgrade takes " + strings.Join(parts, ", ") + own
}
