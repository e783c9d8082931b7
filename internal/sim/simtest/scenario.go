// Package simtest runs the real reconciler against the simulators and judges
// what happened. The judge is written apart from the planner: it knows only a
// Scenario and the simulator's log, so that one mistake cannot hide in both.
package simtest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/sim/ocmsim"
)

// Addon is the one add-on that scenarios install.
const Addon = "logging"

// The labels of version gates.
const (
	GateOCP     = "api.openshift.com/gate-ocp"
	GateSTS     = "api.openshift.com/gate-sts"
	GateIngress = "api.openshift.com/gate-ingress"
)

// Scenario is a fleet, its policies and what is going to happen to it.
type Scenario struct {
	Seed          uint64
	Start         time.Time
	Orgs          []*Org
	Releases      []ocmsim.Release
	AddonReleases []ocmsim.AddonRelease
	// KubeReleases are listed for Cluster API clusters from their times on. Nil stands for KubernetesVersions.
	KubeReleases []ocmsim.Release
	// Targets are in the order of their times, and only ever rise.
	Targets    []Target
	Gates      []ocmsim.Gate
	Failures   []ocmsim.Failure
	Brakes     []Brakes
	Orders     []Order
	Slips      []Slip
	Outages    []Outage
	Cordons    []Cordon
	Breakdowns []Breakdown
	Troubles   []Trouble
	Storms     []Storm
	// JobDuration is how long a webhook is pending.
	JobDuration time.Duration
	// Unreliable is set where reads and writes fail, so that drover may learn of a failure or withdraw late. Storms and Outages do that for a time.
	Unreliable bool
}

// Org is an organization with one cluster rollout, and perhaps one for Addon.
type Org struct {
	ID, Env string
	// Fleet makes it a fleet file, whose clusters may have any provider. It needs ByFile, and has no add-ons.
	Fleet bool
	// ByFile puts the policies in the organization's file instead of labels. Addons needs it.
	ByFile, Addons bool
	// OwnLogin gives it an identity of its own; the environment's may then only read.
	OwnLogin bool
	// Checked has health read, and Enforced lets alerts stop soak.
	Checked, Enforced bool
	// Blocked patterns must mean the same in Go and in Python.
	Blocked []string
	Sectors []Sector
	// Inherits holds the ids of publishers, whose ByFile must be the same.
	Inherits []string
	Clusters []*Cluster

	// mistypedDependency is the sector that a slip has mistyped where others follow it.
	mistypedDependency string
}

// Sector is a stage of a rollout.
type Sector struct {
	Name  string
	After []string
	// Limit is a count or a percentage, and 0 for none.
	Limit   int
	Percent bool
}

// Cluster is a cluster at the start, with its policy.
type Cluster struct {
	ocmsim.Cluster
	// Provider is empty for OCM. The others take only the name, the version and the duration from the OCM cluster.
	Provider Provider
	// Gated gives a self-managed cluster the AdminGate, and WorkerLag is how long after the control plane its workers are done.
	Gated                       bool
	WorkerLag                   time.Duration
	Workloads, Mutexes, Blocked []string
	Schedule                    Schedule
	SoakDays                    int
	Sector                      string
	// Approves holds gate labels; nil leaves the default.
	Approves []string
	// Risky are the releases to which a self-managed cluster knows of a risk that nobody accepts.
	Risky []string
	// Invalid has the schedule written wrongly.
	Invalid bool

	// mistypedName has the file list it under a name that OCM does not have.
	mistypedName bool
}

// Schedule is a cron schedule as sets, so that judging it needs no parser. Nil means every value.
type Schedule struct {
	Minutes, Hours, Weekdays []int
}

// String returns the schedule in cron's notation.
func (s Schedule) String() string {
	field := func(values []int) string {
		if values == nil {
			return "*"
		}
		var texts []string
		for _, v := range values {
			texts = append(texts, strconv.Itoa(v))
		}
		return strings.Join(texts, ",")
	}
	return field(s.Minutes) + " " + field(s.Hours) + " * * " + field(s.Weekdays)
}

// first returns the first time on the schedule after from and not after until.
func (s Schedule) first(from, until time.Time, zone *time.Location) (time.Time, bool) {
	has := func(values []int, v int) bool { return values == nil || slices.Contains(values, v) }
	for t := from.In(zone).Truncate(time.Minute).Add(time.Minute); !t.After(until); t = t.Add(time.Minute) {
		// The clocks change by an hour. A time that they repeat counts once, and one that they skip at the end of the gap.
		repeated, afterGap := t.Add(-time.Hour).Hour() == t.Hour(), t.Hour() == (t.Add(-time.Minute).Hour()+2)%24
		due := has(s.Minutes, t.Minute()) && has(s.Hours, t.Hour()) && !repeated || afterGap && has(s.Hours, t.Hour()-1)
		if due && has(s.Weekdays, int(t.Weekday())) {
			return t, true
		}
	}
	return time.Time{}, false
}

// Writer is the client id that must make the organization's writes.
func (o *Org) Writer() string {
	if o.OwnLogin {
		return "own-" + o.ID
	}
	return "env-" + o.Env
}

// HistoryKey is where the history of the cluster rollout is stored, or that of an add-on, or of a fleet's stream.
func (o *Org) HistoryKey(part string) string {
	place := o.Env + "/" + o.ID
	switch {
	case o.Fleet:
		return "fleet-upgrade-scheduler/fleet/" + o.ID + "/" + part
	case part != "":
		return "ocm-addons-upgrade-scheduler-org/" + place + "/" + part
	case o.ByFile:
		return "ocm-upgrade-scheduler-org/" + place
	}
	return "advanced-upgrade-scheduler/" + place
}

func (o *Org) sector(name string) Sector {
	if i := slices.IndexFunc(o.Sectors, func(s Sector) bool { return s.Name == name }); i >= 0 {
		return o.Sectors[i]
	}
	return Sector{}
}

func (c *Cluster) listedName() string {
	if c.mistypedName {
		return mistype(c.Name)
	}
	return c.Name
}

func (c *Cluster) approves(label string) bool {
	return slices.Contains(c.Approves, label) || c.Approves == nil && label == GateOCP
}
