// Package rollout is what owners declare about upgrades: policies, sectors and limits.
package rollout

import (
	"math"
	"strconv"

	"drover/internal/lib/cron"
	"drover/internal/lib/pyregex"
)

// Kind says where a rollout's members and settings come from.
type Kind string

// The kinds of rollout, by the names that --rollout takes.
const (
	ByLabels Kind = "labels"
	ByFile   Kind = "file"
	Addons   Kind = "addons"
	Fleet    Kind = "fleet"
)

// Kinds returns the kinds of rollout that an OCM organization can have.
func Kinds() []Kind { return []Kind{ByLabels, ByFile, Addons} }

// AllKinds returns every kind of rollout.
func AllKinds() []Kind { return append(Kinds(), Fleet) }

// Integration is the kind's name in state keys, metrics and disable.integrations.
func (k Kind) Integration() string {
	switch k {
	case ByLabels:
		return "advanced-upgrade-scheduler"
	case ByFile:
		return "ocm-upgrade-scheduler-org"
	case Fleet:
		return "fleet-upgrade-scheduler"
	default:
		return "ocm-addons-upgrade-scheduler-org"
	}
}

// FleetSchema is that of a fleet file.
const FleetSchema = "/drover/fleet-1.yml"

// Gate labels with a meaning of their own.
const (
	GateOCP = "api.openshift.com/gate-ocp"
	GateSTS = "api.openshift.com/gate-sts"
)

// Policy is what a cluster's owner declared. An invalid one holds whatever could be read.
type Policy struct {
	Workloads []string
	Schedule  *cron.Schedule
	SoakDays  int
	Sector    string
	// SectorUnknown is set where it seems to name a sector that could not be read.
	SectorUnknown bool
	Mutexes       []string
	// Blocked are the cluster's own patterns, beside those of Settings.
	Blocked []*pyregex.Pattern
	// GateApprovals are the labels of the gates that drover may agree to.
	GateApprovals []string
}

// Settings apply to a whole rollout.
type Settings struct {
	Blocked []*pyregex.Pattern
	// Sectors has an entry for every declared sector, and no loop.
	Sectors map[string]Sector
	// EndsOfLife are those that a fleet file gives.
	EndsOfLife []EndOfLife
}

// Sector is a stage of a rollout.
type Sector struct {
	DependsOn []string
	// Limit is nil where the sector has none.
	Limit *Limit
}

// Limit bounds how many members of a sector may be busy under one mutex.
type Limit struct {
	Value   int
	Percent bool
}

// Of returns the bound for a group of the given size; never below 1.
func (l Limit) Of(members int) int {
	if l.Percent {
		return max(1, int(math.RoundToEven(float64(members*l.Value)/100)))
	}
	return max(1, l.Value)
}

func (l Limit) String() string {
	if l.Percent {
		return strconv.Itoa(l.Value) + "%"
	}
	return strconv.Itoa(l.Value)
}
