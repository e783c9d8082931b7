package simtest

import (
	"math/rand/v2"
	"time"
)

// GenerateSlipped is like GenerateBraked, with people's slips that are all mended within six days.
// Seeds take the slips in an organization in turn, so that a few cover them all.
func GenerateSlipped(seed uint64) *Scenario {
	s, g := Generate(seed), generator{rand.New(rand.NewPCG(seed, 4))}
	// An inheritor hears of a change a pass late, so the slips are made in an organization that has none.
	s.Orgs = s.Orgs[:min(len(s.Orgs), pick(g, 1, 1, 2))]
	o := s.Orgs[len(s.Orgs)-1]
	g.chain(o)
	addBrakes(s)

	kinds := []SlipKind{MistypedSector, MistypedDependency, SleepingSector, CapitalWorkloads, MistypedName}
	early := o.Clusters[1+g.IntN(2)]
	slip := Slip{Kind: kinds[seed%uint64(len(kinds))], From: s.Start, Until: s.Start.Add(pick(g, day, 3*day)), Org: o.ID, Cluster: early.Name, Sector: early.Sector}
	if slip.Kind == MistypedName {
		o.ByFile, s.Orgs[0].ByFile = true, true
	}
	// These come after the first pass, which gives the state something to remember.
	later := func(kind SlipKind, within, lasts time.Duration) Slip {
		from := s.Start.Add(Interval + time.Duration(g.Int64N(int64(within))))
		return Slip{Kind: kind, From: from, Until: from.Add(lasts)}
	}
	clock := later(WrongClock, 3*day, Interval)
	clock.Skew = pick(g, 500*day, -500*day, time.Hour, -time.Hour)
	s.Slips = []Slip{slip, clock, later(pick(g, MissingRules, EmptyRules), day, 3*day), later(RenamedEnv, 3*day, 2*day)}

	// One expedite ends at the first slot, and the next is regretted.
	s.Orders = append(s.Orders,
		Order{Kind: "expedite", At: s.Start, Until: s.Start.Add(8 * time.Minute), Version: "4.16.9"},
		Order{Kind: "expedite", At: s.Start.Add(Interval), Until: s.Start.Add(day), Version: "4.16.9", Regretted: true})
	return s
}

// chain puts an organization's clusters, all but the canary, into three sectors that follow each other.
// Most share a workload and need no soak, so that little but the sectors holds them back.
func (g generator) chain(o *Org) {
	o.Sectors = nil
	for i, name := range sectorNames()[:3] {
		sector := g.sector(name, nil)
		if i > 0 {
			sector.After = []string{o.Sectors[i-1].Name}
		}
		o.Sectors = append(o.Sectors, sector)
	}
	for len(o.Clusters) < 5 {
		o.Clusters = append(o.Clusters, g.cluster(o.nextName(), o))
	}
	for i, c := range o.Clusters[1:] {
		c.Sector = o.Sectors[min(i, 2)].Name
		c.Workloads = pick(g, []string{"web"}, []string{"web"}, []string{"web", "db"})
		c.SoakDays = pick(g, 0, 0, 1)
	}
}
