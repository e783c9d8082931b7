package forecast

import (
	"fmt"
	"strings"
	"time"

	"drover/internal/lib/timetext"
)

// party is the clusters of a sector that take the same hops, and end alike.
type party []Cluster

// together groups the clusters that are not at their goal, in the order of their first members.
func together(clusters []Cluster) (parties []party) {
	places := map[string]int{}
	for _, c := range clusters {
		if c.Status == Current {
			continue
		}
		key := fmt.Sprintf("%q", []string{c.Env, c.OrgID, string(c.Rollout), c.Addon, c.Sector, c.Version, c.ending()})
		for _, h := range c.Hops {
			key += fmt.Sprint(h.Version, h.Booked, h.Inferred)
		}
		i, known := places[key]
		if !known {
			i, parties = len(parties), append(parties, nil)
			places[key] = i
		}
		parties[i] = append(parties[i], c)
	}
	return parties
}

func (p party) label() string {
	switch len(p) {
	case 1:
		return p[0].Label()
	case 2:
		return p[0].Label() + ", " + p[1].Cluster
	}
	return fmt.Sprintf("%s and %d more", p[0].Label(), len(p)-1)
}

// Route says in one line where the cluster goes, and when.
func (c Cluster) Route() string { return party{c}.route() }

func (p party) route() string {
	var parts []string
	for i, h := range p[0].Hops {
		first, last := h.At, h.At
		for _, c := range p {
			first, last = earlier(first, c.Hops[i].At), later(last, c.Hops[i].At)
		}
		text := h.Version + " at " + timetext.When(first)
		if last.After(first) {
			text = h.Version + " from " + timetext.When(first) + " to " + timetext.When(last)
		}
		switch {
		case h.Booked:
			text += " (booked)"
		case h.Inferred:
			text += " (inferred)"
		}
		parts = append(parts, text)
	}

	var pools time.Time
	for _, c := range p {
		if n := len(c.PoolHops); n > 0 {
			pools = later(pools, c.PoolHops[n-1].Done)
		}
	}
	if !pools.IsZero() {
		parts = append(parts, "node pools by "+timetext.When(pools))
	}
	if ending := p[0].ending(); ending != "" {
		parts = append(parts, ending)
	}
	return strings.Join(parts, ", then ")
}

// ending says what becomes of a cluster that does not arrive with its last hop.
func (c Cluster) ending() string {
	switch c.Status {
	case Never, Unknown:
		return string(c.Status) + ": " + *c.Never
	case Later:
		return "on its way past the horizon"
	case Current:
		return "is there already"
	}
	return ""
}
