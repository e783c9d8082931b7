// Package world is what the simulators share: one clock, one log, one graph of releases and one script of failures.
package world

import (
	"cmp"
	"time"
)

// World is the simulation as one of its clusters sees it. Whoever calls a cluster holds the simulation's lock.
type World interface {
	Now() time.Time
	// After calls run when d has passed, or at once if d is zero.
	After(d time.Duration, run func())
	// Record logs an event at the present time.
	Record(Event)
	// Strike uses up the failure of an upgrade of the cluster with these names. Its Kind is empty if there is none.
	Strike(target string, names ...string) Failure
	// Offers returns the OpenShift releases and channels that are open from a release. They must not be changed.
	Offers(from, channel string) (upgrades, channels []string)
	// Risks returns the update graph's risks of those offers, by version. They must not be changed.
	Risks(from, channel string) map[string][]Risk
}

// Risk makes an update conditional.
type Risk struct {
	Name, Message, URL string
	// Always is set where every cluster is exposed.
	Always bool
}

// MadeUpRisk gives a message and a link to a risk of which only the name is known.
func MadeUpRisk(name string, always bool) Risk {
	return Risk{name, "Some clusters meet " + name + " on this release.", "https://docs.invalid/risks/" + name, always}
}

// Raise plays a failure of the kind Alert, from the end of the upgrade on.
func (f Failure) Raise(w World, set func(alert string, firing bool)) {
	name := cmp.Or(f.Alert, DefaultAlert)
	w.After(f.After, func() { set(name, true) })
	if f.For > 0 {
		w.After(f.After+f.For, func() { set(name, false) })
	}
}

// DefaultAlert is raised by a failure that names none.
const DefaultAlert = "ClusterOperatorDown"
