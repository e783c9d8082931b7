package plan

import (
	"cmp"
	"maps"
	"slices"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// Reason is the stable code of a hold.
type Reason string

// Entry is all that drover knows about one reason. Each stands beside its check, and every view goes by it.
type Entry struct {
	Reason  Reason
	Rank    Rank
	Clears  Clearing
	Unit    Unit
	Message func(Hold) string
	// Advice and Awaits may be nil; see the methods of Hold.
	Advice func(Hold, Place) string
	Awaits func(Hold) string
}

// entries is filled while the package is initialized, and never changes afterwards.
var entries = map[Reason]Entry{}

func define(e Entry) Reason {
	entries[e.Reason] = e
	return e.Reason
}

// Entries returns the entry of every reason, by code.
func Entries() []Entry {
	return slices.SortedFunc(maps.Values(entries), func(a, b Entry) int { return cmp.Compare(a.Reason, b.Reason) })
}

// Rank decides which of a member's holds is shown as its one reason: of two, the higher. See MainHold.
type Rank int

// The ranks. An entry may add a little to one, to order itself among its kind.
const (
	// These four are for holds on a version: it waits for time, for other clusters, for a person, or is kept away.
	RankTime   Rank = 10
	RankOthers Rank = 20
	RankPerson Rank = 30
	RankStop   Rank = 40
	// RankTurn keeps the member from starting, and is shown once some version is free to go.
	RankTurn Rank = 100
	// RankMember is about the member itself, and is shown whatever holds its versions.
	RankMember Rank = 200
)

// Clearing says whether time alone ends a hold, and what its Until means.
type Clearing int

// The ways of clearing.
const (
	// NotByTime needs something to happen.
	NotByTime Clearing = iota
	// AtUntil ends then at the latest.
	AtUntil
	// AboutUntil is an estimate, at the present pace.
	AboutUntil
	// ForSlotsFromUntil ends once a slot at or after Until is near enough to book.
	ForSlotsFromUntil
)

// Unit is what a hold's Have and Need count.
type Unit string

// The units.
const (
	ClusterDays Unit = "cluster-days"
	Hours       Unit = "hours"
	Clusters    Unit = "clusters"
	People      Unit = "people"
	// AtATime is how many members may be busy.
	AtATime Unit = "at a time"
)

// Place is where a member's policy is kept, for advice to speak in its terms.
type Place struct {
	Kind                Kind
	Org, Cluster, Addon string
}

// ownerNoun is what messages call the owner of a rollout.
func ownerNoun(isFleet bool) string {
	if isFleet {
		return "fleet"
	}
	return "organization"
}

// setting names the label or the field that the owner has to change.
func (at Place) setting(label, field string) string {
	if at.Kind == ByLabels {
		return "the label " + label
	}
	return field + " in the " + ownerNoun(at.Kind == Fleet) + "'s file"
}

// order returns the command that gives an order about a version.
func (at Place) order(kind brake.OrderKind, v version.Version, scope brake.Selector) string {
	command := "drover upgrades " + string(kind) + " " + v.String()
	if at.Addon != "" {
		command += " --addon " + at.Addon
	}
	return command + scope.Flags()
}

// only selects this one cluster.
func (at Place) only() brake.Selector {
	return brake.Selector{Orgs: []string{at.Org}, Clusters: []string{at.Cluster}}
}

// always is advice that is the same for every hold of its reason.
func always(advice string) func(Hold, Place) string {
	return func(Hold, Place) string { return advice }
}

// MainHold picks the hold that matters most to a waiting member, and the version, if any, that nothing else holds.
func (s Standing) MainHold() (h Hold, free version.Version) {
	own := s.holdsOn(version.Version{})
	top := highest(own)
	if top.Entry().Rank >= RankMember {
		return top, free
	}
	if i := slices.IndexFunc(s.Holds, func(h Hold) bool { return h.Leads }); i >= 0 {
		return s.Holds[i], free
	}
	if slices.ContainsFunc(own, func(h Hold) bool { return h.Reason == HoldPoolsFirst }) {
		// A node pool goes whatever holds the newer versions, and as a rule whatever the schedule, but for a window.
		return highest(without(own, func(h Hold) bool { return h.Reason == HoldSchedule && h.Window == 0 })), free
	}

	var nearest []Hold
	for _, c := range slices.Backward(s.Candidates) {
		holds := s.holdsOn(c.Version)
		switch {
		case len(holds) == 0 && len(own) > 0:
			return top, c.Version
		case len(holds) > 0 && (nearest == nil || compareWaits(holds, nearest) < 0):
			nearest = holds
		}
	}
	if nearest == nil {
		return s.Holds[0], free
	}
	if hardest(nearest).Reason == HoldApproval && len(own) > 0 {
		// Nobody is asked while the member itself is held.
		return top, free
	}
	return hardest(nearest), free
}

// holdsOn returns the holds on a version. The list may be the standing's own: do not change it.
func (s Standing) holdsOn(v version.Version) []Hold {
	var holds []Hold
	for i := range s.Holds {
		switch {
		case !s.Holds[i].Version.Equal(v):
		case holds == nil:
			holds = s.Holds[i : i+1 : i+1]
		case &holds[len(holds)-1] == &s.Holds[i-1]:
			// Those of one version stand together as a rule, and then need no copy.
			holds = s.Holds[i-len(holds) : i+1 : i+1]
		default:
			holds = append(holds, s.Holds[i])
		}
	}
	return holds
}

// highest returns the first hold of the highest rank, or with none, the zero hold.
func highest(holds []Hold) Hold {
	if len(holds) == 0 {
		return Hold{}
	}
	return slices.MaxFunc(holds, func(a, b Hold) int { return cmp.Compare(a.Entry().Rank, b.Entry().Rank) })
}

// compareWaits orders two versions' holds by how far each version is from going.
func compareWaits(a, b []Hold) int {
	hardestA, hardestB := hardest(a), hardest(b)
	return cmp.Or(
		cmp.Compare(hardestA.versionRank(), hardestB.versionRank()),
		cmp.Compare(len(a), len(b)),
		hardestA.Until.Compare(hardestB.Until),
		cmp.Compare(len(hardestA.Members), len(hardestB.Members)),
		cmp.Compare(hardestB.Have, hardestA.Have),
	)
}

func hardest(holds []Hold) Hold {
	return slices.MaxFunc(holds, func(a, b Hold) int {
		return cmp.Or(cmp.Compare(a.versionRank(), b.versionRank()), a.Until.Compare(b.Until))
	})
}

// versionRank is the rank of a hold on one version. A wait for time that has no end in sight is the harder one.
func (h Hold) versionRank() Rank {
	switch rank := h.Entry().Rank; {
	case rank >= RankTurn:
		return RankPerson
	case rank == RankTime && h.Until.IsZero():
		return RankTime + 1
	default:
		return rank
	}
}
