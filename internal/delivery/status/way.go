package status

import (
	"cmp"
	"slices"
)

// Way is the targets of one app that channels tie together, or else all those of it that have no channel.
type Way struct {
	App string `json:"app"`
	// Stages are in the order in which a commit reaches them. A way without channels has one.
	Stages []Stage `json:"stages"`
}

// Stage is the targets that are equally many promotions from the start.
type Stage struct {
	// Channels are those that lead here.
	Channels []string  `json:"channels"`
	Targets  []*Target `json:"targets"`
}

// Ways arranges the targets by their channels, sorted by app.
func (r *Result) Ways() []Way {
	g := graph{publishers: map[string][]*Target{}, members: map[string][]*Target{}, depths: map[*Target]int{}}
	for _, t := range r.Targets {
		for _, channel := range t.Publish {
			g.publishers[channel] = append(g.publishers[channel], t)
		}
		for _, channel := range t.channels() {
			g.members[channel] = append(g.members[channel], t)
		}
	}
	ways, placed, loose := []Way{}, map[*Target]bool{}, map[string][]*Target{}
	for _, t := range r.Targets {
		if len(t.channels()) == 0 {
			loose[t.App] = append(loose[t.App], t)
		} else if !placed[t] {
			ways = append(ways, g.way(g.tiedTo(t, placed)))
		}
	}
	for _, targets := range loose {
		ways = append(ways, g.way(targets))
	}
	slices.SortStableFunc(ways, func(a, b Way) int { return cmp.Compare(a.App, b.App) })
	return ways
}

func (t *Target) channels() []string { return slices.Concat(t.Publish, t.Subscribe) }

type graph struct {
	// publishers and members are by channel. A member publishes it or subscribes to it.
	publishers, members map[string][]*Target
	depths              map[*Target]int
}

// tiedTo returns the targets of one app that channels lead to from the first, in either direction.
func (g graph) tiedTo(first *Target, placed map[*Target]bool) []*Target {
	tied, followed := []*Target{first}, map[string]bool{}
	placed[first] = true
	for i := 0; i < len(tied); i++ {
		for _, channel := range tied[i].channels() {
			if followed[channel] {
				continue
			}
			followed[channel] = true
			for _, t := range g.members[channel] {
				if !placed[t] && t.App == first.App {
					placed[t], tied = true, append(tied, t)
				}
			}
		}
	}
	return tied
}

// depth is the longest chain of promotions that leads to a target.
func (g graph) depth(t *Target) int {
	if depth, known := g.depths[t]; known {
		return depth
	}
	// Known from here on, which ends a circle of channels.
	g.depths[t] = 0
	depth := min(len(t.Subscribe), 1)
	for _, channel := range t.Subscribe {
		for _, publisher := range g.publishers[channel] {
			depth = max(depth, g.depth(publisher)+1)
		}
	}
	g.depths[t] = depth
	return depth
}

func (g graph) way(targets []*Target) Way {
	slices.SortStableFunc(targets, func(a, b *Target) int { return cmp.Compare(g.depth(a), g.depth(b)) })
	way := Way{App: targets[0].App}
	for i, t := range targets {
		if i == 0 || g.depth(t) != g.depth(targets[i-1]) {
			way.Stages = append(way.Stages, Stage{Channels: []string{}})
		}
		stage := &way.Stages[len(way.Stages)-1]
		stage.Targets = append(stage.Targets, t)
		for _, channel := range t.Subscribe {
			if !slices.Contains(stage.Channels, channel) {
				stage.Channels = append(stage.Channels, channel)
			}
		}
	}
	return way
}

// Loose reports whether no channel ties its targets.
func (w Way) Loose() bool { return len(w.Stages[0].Targets[0].channels()) == 0 }
