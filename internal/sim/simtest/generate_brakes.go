package simtest

import (
	"math/rand/v2"
	"time"

	"drover/internal/sim/ocmsim"
)

// GenerateBraked is Generate with rules, orders and more failures, all within the first six days.
func GenerateBraked(seed uint64) *Scenario {
	s := Generate(seed)
	addBrakes(s)
	return s
}

func addBrakes(s *Scenario) {
	g := generator{rand.New(rand.NewPCG(s.Seed, 1))}
	within := func(d time.Duration) time.Time { return g.within(s, d) }
	s.Failures[1].Times, s.Failures[1].Version = 1+g.IntN(2), pick(g, "4.16.10", "4.16.10", "4.17.1")
	for _, o := range s.Orgs {
		rule := Brakes{
			Org: o.ID, Zone: pick(g, "", "Europe/Berlin", "America/New_York"), PoolsKeepSchedule: g.oneIn(2),
			Healthy: g.oneIn(4), Failures: pick(g, 0, 0, 2),
		}
		for range g.IntN(3) {
			from := within(3 * day)
			rule.Freezes = append(rule.Freezes, Freeze{from, from.Add(pick(g, 3*time.Hour, day, 2*day)), g.oneIn(3)})
		}
		s.Brakes = append(s.Brakes, rule)
		for _, sector := range o.Sectors {
			s.Brakes = append(s.Brakes, pick(g, Brakes{}, Brakes{Stay: true}, Brakes{Zone: "Asia/Tokyo", MinAge: 30 * time.Hour}, Brakes{MinAge: 5 * time.Hour, MinClusters: 2}))
			last := &s.Brakes[len(s.Brakes)-1]
			last.Org, last.Sector = o.ID, sector.Name
		}
	}
	frozen, halted := within(3*day), within(2*day)
	for _, orders := range [][]Order{
		{{Kind: "freeze", At: frozen, Until: frozen.Add(14 * time.Hour), Sector: pick(g, "", "stage")}},
		{{Kind: "halt", At: halted, Version: "4.16.9"}, {Kind: "resume", At: halted.Add(day), Version: "4.16.9"}},
		{{Kind: "expedite", At: within(day), Until: s.Start.Add(4 * day), Version: "4.17.2", Soak: 3 * time.Hour}},
		{{Kind: "resume", At: s.Start.Add(5 * day), Version: s.Failures[1].Version}},
	} {
		if g.oneIn(2) {
			s.Orders = append(s.Orders, orders...)
		}
	}
	if g.oneIn(2) {
		s.Failures = append(s.Failures, ocmsim.Failure{Addon: Addon, Version: "1.1.0", Times: 1})
	}
}
