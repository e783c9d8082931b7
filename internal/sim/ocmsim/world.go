package ocmsim

import (
	"time"

	"drover/internal/sim/world"
)

type (
	// Event is an entry of the log that all simulators share.
	Event = world.Event
	// EventKind says what happened.
	EventKind = world.EventKind
	// Violation is a request that a correct client never sends.
	Violation = world.Violation
	// Failure makes upgrades go wrong, wherever the cluster is.
	Failure = world.Failure
	// FailureKind is the way in which they do.
	FailureKind = world.FailureKind
)

// The names of package world, for the users of a Sim.
const (
	Person = world.Person

	Booked          = world.Booked
	Cancelled       = world.Cancelled
	Started         = world.Started
	Finished        = world.Finished
	Failed          = world.Failed
	Delayed         = world.Delayed
	Agreed          = world.Agreed
	ChannelSwitched = world.ChannelSwitched
	LabelWritten    = world.LabelWritten
	LabelDeleted    = world.LabelDeleted
	ServiceLogged   = world.ServiceLogged
	AlertRaised     = world.AlertRaised
	AlertCleared    = world.AlertCleared

	Fail   = world.Fail
	Vanish = world.Vanish
	Hang   = world.Hang
	Alert  = world.Alert
)

// shared is the Sim as the other simulators see it, while its lock is held.
type shared struct{ sim *Sim }

func (w shared) Now() time.Time { return w.sim.now }

func (w shared) After(d time.Duration, run func()) { w.sim.after(d, run) }

func (w shared) Record(e Event) {
	e.At = w.sim.now
	w.sim.events = append(w.sim.events, e)
}

func (w shared) Strike(target string, names ...string) Failure {
	return w.sim.strike("", target, names...)
}

func (w shared) Offers(from, channel string) (upgrades, channels []string) {
	o := w.sim.graph.offer(position{version: from, channel: channel})
	return o.updates, o.channels
}

func (w shared) Risks(from, channel string) map[string][]world.Risk {
	return w.sim.graph.offer(position{version: from, channel: channel}).risks
}
