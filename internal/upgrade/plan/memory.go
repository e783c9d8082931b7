package plan

import (
	"slices"
	"time"

	"drover/internal/lib/version"
)

// HoldRefused is a back-off after a refused write.
var HoldRefused = define(Entry{
	Reason: "refused", Rank: RankTurn + 4, Clears: AtUntil,
	Message: func(h Hold) string { return h.Detail },
	Advice: func(h Hold, _ Place) string {
		return "remove the cause that " + h.Authority + " gives; drover tries again by itself"
	},
})

const (
	// A write that no list shows is given up only after this long and this many
	// reads: lists can lag by a pass, and a stalled sender may still deliver.
	settleAfter = 15 * time.Minute
	settleReads = 2

	// GateLag is how long an agreement takes to count. Refusals that go on for
	// gatePatience have another cause.
	GateLag      = 2 * time.Minute
	gatePatience = 10 * time.Minute
	// revealedFor is how long a gate that a dry run showed is believed, as it may be withdrawn.
	revealedFor = day

	firstBackoff = 10 * time.Minute
	lastBackoff  = 12 * time.Hour
	// refusalsKept outlasts a quarterly schedule, or each of its refusals would count as a first.
	refusalsKept = 100 * day
)

// Memory is what drover keeps about a member between passes. Its methods return
// a changed copy.
type Memory struct {
	// Intents are the writes that no read has confirmed yet.
	Intents    []Intent    `json:"intents,omitempty"`
	Refusals   []Refusal   `json:"refusals,omitempty"`
	Seen       []Seen      `json:"seen,omitempty"`
	Revealed   []Revealed  `json:"revealed,omitempty"`
	GateWait   *Wait       `json:"gateWait,omitempty"`
	Roles      []RoleJob   `json:"roles,omitempty"`
	Probations []Probation `json:"probations,omitempty"`
	// Slot is the one that drover has begun to use, where writing starts the upgrade. Later passes may go on with it.
	Slot    time.Time `json:"slot,omitzero"`
	Request *Request  `json:"request,omitempty"`
	// Checks are the runs before an upgrade, and Proof has those after one.
	Checks  []CheckRun `json:"checks,omitempty"`
	Proof   *Proof     `json:"proof,omitempty"`
	Timings Timings    `json:"timings,omitzero"`

	Grounding *Grounding `json:"preflight,omitempty"`
	// Took is its last upgrade, where a rule names an update graph.
	Took *TakenEdge `json:"took,omitempty"`
}

// Intent is a write, recorded before it is sent.
type Intent struct {
	Action
	Recorded time.Time `json:"recorded"`
	// Generation is that of the lock under which it was recorded.
	Generation int64 `json:"generation"`
	// Accepted is set once the write is known to have been taken.
	Accepted bool `json:"accepted,omitempty"`
	// Misses counts the reads that did not show it.
	Misses int `json:"misses,omitempty"`
	// Withdrawn is when drover cancelled the booking, before any list had shown it.
	Withdrawn time.Time `json:"withdrawn,omitzero"`
}

// upgrade returns the booking as a list would show it.
func (in Intent) upgrade() Upgrade {
	return Upgrade{ID: in.UpgradeID, Pool: in.Pool, Version: in.Version, State: StateScheduled, Phase: PhaseBooked, NextRun: in.At}
}

// Refusal is a run of refused writes of one sort.
type Refusal struct {
	Of     Sort            `json:"of"`
	Count  int             `json:"count"`
	Until  time.Time       `json:"until"`
	Reason string          `json:"reason"`
	From   version.Version `json:"from,omitzero"`
}

// Revealed is a gate that OCM named when it refused a dry run or a booking.
type Revealed struct {
	Gate
	At time.Time `json:"at"`
}

// Wait is a stretch of time.
type Wait struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// IsZero reports whether there is nothing to keep.
func (m Memory) IsZero() bool {
	lists := len(m.Intents) + len(m.Refusals) + len(m.Seen) + len(m.Revealed) + len(m.Roles) + len(m.Probations) +
		len(m.Checks) + len(m.Timings.Cluster) + len(m.Timings.Pool)
	return lists == 0 && m.GateWait == nil && m.Request == nil && m.Proof == nil && m.Grounding == nil && m.Took == nil && m.Slot.IsZero()
}

// open returns a write that makes the member busy although no list shows it.
func (m Memory) open() *Intent {
	for i := range m.Intents {
		if in := &m.Intents[i]; !in.Accepted || in.Kind.Books() {
			return in
		}
	}
	return nil
}

func (m Memory) awaitsGate(now time.Time) bool {
	return m.GateWait != nil && now.Before(m.GateWait.Until)
}

func (m Memory) occupied(now time.Time) bool {
	return m.open() != nil || m.awaitsGate(now) || m.runningRoleJob() != nil || m.vanished() != nil
}

// refusal returns the run of refusals of one sort, if there is one.
func (m Memory) refusal(of Sort) *Refusal {
	if i := slices.IndexFunc(m.Refusals, func(r Refusal) bool { return r.Of == of }); i >= 0 {
		return &m.Refusals[i]
	}
	return nil
}

// Refusing returns how many writes of a sort have been refused in a row.
func (m Memory) Refusing(of Sort) int {
	if r := m.refusal(of); r != nil {
		return r.Count
	}
	return 0
}

func (m Memory) backingOff(of Sort, now time.Time) bool {
	r := m.refusal(of)
	return r != nil && now.Before(r.Until)
}

func (m Memory) agreedTo(gate string) bool {
	return slices.ContainsFunc(m.Intents, func(in Intent) bool { return in.Accepted && in.Gate == gate })
}

// Intend notes a write that is about to be sent.
func (m Memory) Intend(a Action, generation int64, now time.Time) Memory {
	m.Intents = append(slices.Clip(m.Intents), Intent{Action: a, Recorded: now.UTC(), Generation: generation})
	if !a.Slot.IsZero() {
		m.Slot = a.Slot
	}
	return m
}

// Unsent forgets the latest intent, whose write is known to have had no effect.
func (m Memory) Unsent() Memory {
	m.Intents = slices.Clip(m.Intents[:len(m.Intents)-1])
	return m
}

// Accepted notes that the latest intent's write was taken.
func (m Memory) Accepted(upgradeID string) Memory {
	in := m.Intents[len(m.Intents)-1]
	m = m.Unsent()
	switch {
	case in.Kind.Books():
		in.UpgradeID, m.GateWait = upgradeID, nil
		fallthrough
	case in.Kind == AgreeGate:
		in.Accepted = true
		m.Intents = append(m.Intents, in)
	case in.Withdraws():
		m = m.withdrawn(in).afterWithdrawal(in)
	case in.Kind == StartRoleJob:
		m.Roles = append(without(m.Roles, func(j RoleJob) bool { return j.Version.Equal(in.Version) }),
			RoleJob{Version: in.Version, State: JobRunning, Started: in.Recorded})
	}
	// These two are only steps towards the booking that is being refused, and a write at the slot can still be refused later.
	if in.Kind != AgreeGate && in.Kind != StartRoleJob && in.Slot.IsZero() {
		m.Refusals = without(m.Refusals, func(r Refusal) bool { return r.Of == in.Kind.Sort() })
	}
	return m
}

// Refused passes over the member's writes of this sort for a growing time.
func (m Memory) Refused(of Sort, from version.Version, reason string, now time.Time) Memory {
	count := m.Refusing(of) + 1
	pause := min(firstBackoff<<min(count-1, 10), lastBackoff)
	m.Refusals = append(without(m.Refusals, func(r Refusal) bool { return r.Of == of }),
		Refusal{Of: of, Count: count, Until: now.UTC().Add(pause), Reason: reason, From: from})
	return m
}

// Reveal notes gates that the list of gates does not show to apply.
func (m Memory) Reveal(gates []Gate, now time.Time) Memory {
	m.Revealed = slices.Clip(m.Revealed)
	for _, g := range gates {
		m.Revealed = append(m.Revealed, Revealed{Gate: g, At: now.UTC()})
	}
	return m
}

// AwaitGate notes a booking refused for gates that are agreed to already. It
// reports false once that has gone on too long to be the agreements' lag.
func (m Memory) AwaitGate(now time.Time) (Memory, bool) {
	wait := Wait{Since: now.UTC(), Until: now.UTC().Add(GateLag)}
	if m.GateWait != nil {
		wait.Since = m.GateWait.Since
	}
	if now.Sub(wait.Since) > gatePatience {
		return m, false
	}
	m.GateWait = &wait
	return m, true
}

// without returns a copy of list that lacks the items that match.
func without[T any](list []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), drop)
}
