package simtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"drover/internal/sim/ocmsim"
)

// GenerateFleet returns organizations of one size that start on the first release, and follow the others for a span.
// Every second one may inherit from the one before. One release in twenty fails once, and is resumed three days on.
func GenerateFleet(seed uint64, orgs, size int, releases []ocmsim.Release, start time.Time, span time.Duration) *Scenario {
	g := generator{rand.New(rand.NewPCG(seed, 2))}
	s := &Scenario{Seed: seed, Start: start, Unreliable: true, AddonReleases: []ocmsim.AddonRelease{{ID: Addon, Version: "1.0.0"}}}
	for _, r := range releases {
		if r.At.After(start.Add(span)) {
			continue
		}
		s.Releases = append(s.Releases, ocmsim.Release{Version: r.Version, At: r.At})
		if r.At.After(start) && g.oneIn(20) {
			s.Failures = append(s.Failures, ocmsim.Failure{Version: r.Version, Kind: pick(g, ocmsim.Fail, ocmsim.Vanish), Times: 1})
			s.Orders = append(s.Orders, Order{Kind: "resume", At: r.At.Add(3 * day), Version: r.Version})
		}
		if gate := (ocmsim.Gate{ID: "ocp-" + minor(r.Version), Minor: minor(r.Version), Label: GateOCP}); !slices.Contains(s.Gates, gate) {
			s.Gates = append(s.Gates, gate)
		}
	}
	for at := day; at < span; at += 30 * day {
		s.AddonReleases = append(s.AddonReleases, ocmsim.AddonRelease{ID: Addon, Version: fmt.Sprintf("1.%d.0", len(s.AddonReleases)), At: start.Add(at)})
	}
	for i := range orgs {
		o := g.org(fmt.Sprintf("org%d", i), slices.Clip(s.Orgs[i-i%2:]))
		for len(o.Clusters) < size {
			o.Clusters = append(o.Clusters, g.cluster(o.nextName(), o))
		}
		o.Blocked = []string{"^" + pick(g, s.Releases...).Version + "$"}
		for _, c := range o.Clusters {
			g.settle(c, releases[0].Version)
		}
		frozen := start.Add(span * 2 / 5)
		s.Brakes = append(s.Brakes, Brakes{Org: o.ID, Zone: pick(g, "", "Europe/Berlin"), Freezes: []Freeze{{From: frozen, Until: frozen.Add(span / 30)}}})
		s.Orgs = append(s.Orgs, o)
	}
	return s
}

// settle makes rare what holds later sectors for ever, or hardly any large organization would move.
func (g generator) settle(c *Cluster, version string) {
	c.Version, c.Blocked, c.Approves = version, nil, nil
	for i := range c.NodePools {
		c.NodePools[i].Version = ""
	}
	if !g.oneIn(25) {
		c.State, c.Invalid = "", false
	}
}
