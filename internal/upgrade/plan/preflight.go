package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// HoldPreflight is a cluster that is not fit for an upgrade. With Since, it is what an earlier pass found.
var HoldPreflight = define(Entry{
	Reason: "preflight", Rank: RankTurn + 5,
	Message: preflightMessage,
	Advice: func(h Hold, _ Place) string {
		var checks []string
		for _, f := range h.Faults {
			checks = append(checks, string(f.Check))
		}
		if len(checks) == 0 {
			return "check " + h.Authority + " and the account's permissions; drover looks again when an upgrade is due"
		}
		return "mend what it names or, to upgrade in spite of it, add a rule with preflight: {skip: [" + strings.Join(slices.Compact(checks), ", ") + "]}"
	},
})

// maxFaults is how many objects one pre-flight check names. It counts the rest.
const maxFaults = 20

// PreflightMode says when a provider's clusters get pre-flight checks.
type PreflightMode int

// The modes. A rule asks for the checks, or turns them off.
const (
	NoPreflight PreflightMode = iota
	PreflightOnRequest
	PreflightByDefault
)

// Fault is an object that fails a pre-flight check.
type Fault struct {
	Check brake.PreflightCheck `json:"check"`
	// Object is its kind and name, and Problem the rest of the sentence.
	Object  string `json:"object"`
	Problem string `json:"problem"`
	// From is set where it holds only this version and later ones.
	From version.Version `json:"from,omitzero"`
}

func (f Fault) holds(v version.Version) bool { return f.From.IsZero() || !v.Less(f.From) }

// Grounding is the last pre-flight that held a member. It says why a slot went by, and decides nothing.
type Grounding struct {
	Since   time.Time `json:"since"`
	Faults  []Fault   `json:"faults,omitempty"`
	Failure string    `json:"failure,omitempty"`
}

// A Probe makes one pre-flight check. Its faults need no Check.
type Probe struct {
	Check brake.PreflightCheck
	Find  func() ([]Fault, error)
}

// RunPreflight gives the member the outcome of those probes that no rule skips.
func (m *Member) RunPreflight(probes ...Probe) {
	var all []Fault
	for _, probe := range probes {
		if slices.Contains(m.Terms.SkipPreflight, probe.Check) {
			continue
		}
		faults, err := probe.Find()
		if err != nil {
			m.Preflight = FactOf[[]Fault](nil, fmt.Errorf("pre-flight check %s: %w", probe.Check, err))
			return
		}
		for _, f := range abridged(faults) {
			f.Check = probe.Check
			all = append(all, f)
		}
	}
	m.Preflight = Known(all)
}

// abridged sorts faults by what they hold, so that the one which counts the rest holds all that those would.
func abridged(faults []Fault) []Fault {
	slices.SortStableFunc(faults, func(a, b Fault) int {
		if c := a.From.Compare(b.From); c != 0 {
			return c
		}
		return strings.Compare(a.Object, b.Object)
	})
	faults = slices.CompactFunc(faults, func(a, b Fault) bool { return a.Object == b.Object && a.Problem == b.Problem })
	if len(faults) <= maxFaults+1 {
		return faults
	}
	rest := Fault{Object: fmt.Sprintf("%d more objects", len(faults)-maxFaults), Problem: "fail the same check", From: faults[maxFaults].From}
	return append(faults[:maxFaults], rest)
}

// HasPreflight reports whether the member's bookings wait for pre-flight checks.
func (m *Member) HasPreflight() bool {
	switch m.Traits.Preflight {
	case PreflightOnRequest:
		return m.Terms.Preflight == brake.On
	case PreflightByDefault:
		return m.Terms.Preflight != brake.Off
	}
	return false
}

// preflown reports whether this pass has made the pre-flight checks of a booking. It asks for them.
func (p *pass) preflown(booking Action) bool {
	m := booking.Member
	if !m.HasPreflight() || m.Preflight.Current() {
		return true
	}
	p.Needs = append(p.Needs, Need{Member: m, Topic: NeedPreflight, Version: booking.Version, Slot: booking.Slot})
	return false
}

// grounded reports whether this pass's pre-flight holds every upgrade of the member.
func (m *Member) grounded() bool {
	return m.Preflight.Failed() || slices.ContainsFunc(m.Preflight.Value, func(f Fault) bool { return f.From.IsZero() })
}

// preflightRequirements has the faults that hold only some versions, so that a lower one is tried.
func (m *Member) preflightRequirements(v version.Version) []requirement {
	faults := without(m.Preflight.Value, func(f Fault) bool { return f.From.IsZero() || !f.holds(v) })
	if len(faults) == 0 {
		return nil
	}
	return []requirement{{state: failed, hold: Hold{Reason: HoldPreflight, Version: v, Faults: faults}}}
}

// preflightHolds lists the faults that hold every upgrade or, where this pass has not looked, what the last look found.
func (m *Member) preflightHolds(why *holds) {
	if m.grounded() {
		why.add(Hold{Reason: HoldPreflight, Faults: without(m.Preflight.Value, func(f Fault) bool { return !f.From.IsZero() })})
	}
	if last := m.Memory.Grounding; last != nil && !m.Preflight.Asked() && m.HasPreflight() {
		faults := without(last.Faults, func(f Fault) bool { return slices.Contains(m.Terms.SkipPreflight, f.Check) })
		if len(faults) > 0 || last.Failure != "" {
			why.add(Hold{Reason: HoldPreflight, Since: last.Since, Faults: faults, Detail: last.Failure})
		}
	}
}

// TakePreflight notes in a member's memory what was read for a need of NeedPreflight.
// A member that it holds may go on with its slot in later passes, since a fault can be gone in a minute.
func (n Need) TakePreflight(now time.Time) (events []Event, changed bool) {
	m := n.Member
	last, slot := m.Memory.Grounding, m.Memory.Slot
	faults := without(m.Preflight.Value, func(f Fault) bool { return !f.holds(n.Version) })
	if len(faults) == 0 && !m.Preflight.Failed() {
		m.Memory.Grounding = nil
		return nil, last != nil
	}

	if !n.Slot.IsZero() {
		m.Memory.Slot = n.Slot
	}
	found := &Grounding{Since: now.UTC(), Faults: faults, Failure: m.Preflight.Failure}
	if last != nil && last.sameAs(found) {
		return nil, !slot.Equal(m.Memory.Slot)
	}
	m.Memory.Grounding = found
	if len(faults) > 0 {
		why := preflightMessage(Hold{Faults: faults})
		events = []Event{{Kind: EventCheckFailed, Member: m, Of: "preflight " + When(now), Own: true, Why: why}}
	}
	return events, true
}

// sameAs leaves out the words of a problem or failure, which may hold a count or a request's id.
func (g *Grounding) sameAs(other *Grounding) bool {
	return (g.Failure == "") == (other.Failure == "") &&
		slices.EqualFunc(g.Faults, other.Faults, func(a, b Fault) bool { return a.Check == b.Check && a.Object == b.Object })
}

// settleGrounding forgets a pre-flight once the member has nowhere to go, or no such checks.
func (m *Member) settleGrounding() *Grounding {
	if !m.HasPreflight() || m.unreadable() == "" && m.OffersUnknown == "" && !m.Behind() {
		return nil
	}
	return m.Memory.Grounding
}

// preflightFact is for the record of a booking.
func (m *Member) preflightFact() string {
	var skipped []string
	for _, check := range brake.PreflightChecks() {
		if slices.Contains(m.Terms.SkipPreflight, check) {
			skipped = append(skipped, string(check))
		}
	}
	return "pre-flight passed" + after(", without ", strings.Join(skipped, ", "))
}

func preflightMessage(h Hold) string {
	sentences := make([]string, len(h.Faults))
	for i, f := range h.Faults {
		sentences[i] = f.Object + " " + f.Problem
	}
	found := strings.Join(sentences, "; ")
	switch {
	case h.Detail != "":
		return "its last pre-flight could not be read: " + h.Detail
	case !h.Since.IsZero():
		return fmt.Sprintf("its last pre-flight failed, as it has since %s: %s", When(h.Since), found)
	case !h.Version.IsZero():
		return fmt.Sprintf("pre-flight fails for %s: %s", h.Version, found)
	}
	return "pre-flight fails: " + found
}
