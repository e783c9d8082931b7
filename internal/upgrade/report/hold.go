package report

import (
	"math"
	"time"

	"drover/internal/upgrade/plan"
)

// maxClusters bounds a hold's list, or a fleet's plan would grow with the square of its size.
const maxClusters = 20

// Hold is one cause of a wait. Each reason fills the fields that apply to it.
type Hold struct {
	Reason plan.Reason `json:"reason"`
	// Version is empty for a hold on the cluster as a whole.
	Version string `json:"version,omitempty"`
	Message string `json:"message"`
	// Until is a schedule's slot, the end of a back-off, or for soak an estimate at the present pace.
	Until time.Time `json:"until,omitzero"`
	// Clusters are the first of the ClusterCount clusters behind the hold.
	Clusters     []string `json:"clusters,omitempty"`
	ClusterCount int      `json:"clusterCount,omitempty"`

	Workload  string `json:"workload,omitempty"`
	Sector    string `json:"sector,omitempty"`
	Mutex     string `json:"mutex,omitempty"`
	NodePool  string `json:"nodePool,omitempty"`
	Publisher string `json:"publisher,omitempty"`
	Pattern   string `json:"pattern,omitempty"`
	Schedule  string `json:"schedule,omitempty"`
	// Own is set where a pattern is the cluster's own, or an upgrade is drover's.
	Own   bool  `json:"own,omitempty"`
	Soak  *Soak `json:"soak,omitempty"`
	Limit int   `json:"limit,omitempty"`
	// Lowest is the version that an earlier sector, a publisher or a node pool is still on.
	Lowest  string        `json:"lowest,omitempty"`
	Gate    *plan.Gate    `json:"gate,omitempty"`
	Upgrade *plan.Upgrade `json:"upgrade,omitempty"`
	Risks   []plan.Risk   `json:"risks,omitempty"`
	Faults  []plan.Fault  `json:"faults,omitempty"`
	// Evidence is the hours, clusters or approvals that a rule asks of a version.
	Evidence *Evidence `json:"evidence,omitempty"`
	// Since is when a halt or freeze began, or a stuck upgrade was to.
	Since time.Time `json:"since,omitzero"`
	// Source is the order or rule behind it.
	Source   string         `json:"source,omitempty"`
	Failures []plan.Failure `json:"failures,omitempty"`
	// Advice says what the cluster's owner can do; only an Explanation has it.
	Advice string `json:"advice,omitempty"`

	clears plan.Clearing
	// traits are those of the cluster that is held.
	traits *plan.Traits
}

// Soak is how far a version has soaked, in cluster-days.
type Soak struct {
	Days   float64 `json:"days"`
	Needed float64 `json:"needed"`
}

// Evidence is how much of something a version has, and needs.
type Evidence struct {
	Have   float64 `json:"have"`
	Needed float64 `json:"needed"`
}

func newHold(h plan.Hold, held *plan.Member) Hold {
	doc := Hold{
		Reason: h.Reason, Version: h.Version.String(), Message: h.Message(), Until: stamp(h.Until),
		Clusters: make([]string, min(len(h.Members), maxClusters)), ClusterCount: len(h.Members),
		Workload: h.Workload, Sector: h.Sector, Mutex: h.Mutex, NodePool: h.Pool, Publisher: h.Publisher,
		Since: stamp(h.Since), Source: h.Source, Schedule: h.Schedule, clears: h.Entry().Clears, traits: &held.Traits,
		Pattern: h.Pattern, Own: h.Own, Lowest: h.Lowest.String(), Gate: h.Gate, Risks: h.Risks, Faults: h.Faults,
	}
	for i := range doc.Clusters {
		doc.Clusters[i] = h.Members[i].Name
	}
	if h.Upgrade != nil {
		u := *h.Upgrade
		u.NextRun = stamp(u.NextRun)
		doc.Upgrade = &u
	}
	if h.Halt != nil {
		doc.Failures = h.Halt.Failures[:min(len(h.Halt.Failures), maxClusters)]
	}
	switch h.Entry().Unit {
	case plan.ClusterDays:
		doc.Soak = &Soak{Days: RoundDown(h.Have), Needed: h.Need}
	case plan.Hours, plan.Clusters, plan.People:
		doc.Evidence = &Evidence{Have: RoundDown(h.Have), Needed: h.Need}
	case plan.AtATime:
		doc.Limit = int(h.Need)
	}
	return doc
}

// RoundDown rounds to two places, so that a version that waits never shows the days it needs.
func RoundDown(days float64) float64 { return math.Floor(days*100+1e-9) / 100 }
