package simtest

import (
	"slices"
	"time"

	"drover/internal/sim/ocmsim"
)

// Storm is a time in which requests fail, the store goes down and passes are killed. Only a LongRun plays it.
type Storm struct{ From, Until time.Time }

// stormFaults may have lists lag for longer than a killed pass's lock lasts, so that only its stored intents tell of its writes.
func (g generator) stormFaults() ocmsim.Faults {
	return ocmsim.Faults{
		RateLimited: 0.02, BadGateway: 0.03, Unavailable: 0.02, LostReply: 0.3, PageShift: 0.02, PageCap: 2,
		Lag: pick(g, 90*time.Second, 7*time.Minute),
	}
}

func (s *Scenario) stormy(from, until time.Time) bool {
	return slices.ContainsFunc(s.Storms, func(storm Storm) bool { return !until.Before(storm.From) && from.Before(storm.Until) })
}

// calm reports whether all reads and writes between two times got through, so that drover has no excuse for acting late.
func (s *Scenario) calm(from, until time.Time) bool {
	cutOff := slices.ContainsFunc(s.Outages, func(o Outage) bool { return !until.Before(o.From) && from.Before(o.Until) })
	return !s.Unreliable && !cutOff && !s.stormy(from, until)
}
