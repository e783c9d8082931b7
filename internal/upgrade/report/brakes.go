package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// lookAhead is how long before its beginning a freeze is listed.
const lookAhead = 30 * 24 * time.Hour

// BrakeKind is what a Brake is.
type BrakeKind string

// The kinds, in the order in which they are listed.
const (
	Unreadable BrakeKind = "unreadable"
	Halt       BrakeKind = "halt"
	Stuck      BrakeKind = "stuck"
	Freeze     BrakeKind = "freeze"
	// ComingFreeze is a freeze that has not begun.
	ComingFreeze BrakeKind = "coming-freeze"
	// ApprovalWanted is a version that people are asked about, and Approval one person's answer.
	ApprovalWanted BrakeKind = "approval-wanted"
	Skip           BrakeKind = "skip"
	Expedite       BrakeKind = "expedite"
	Approval       BrakeKind = "approval"
)

// Brake is something out of the ordinary that slows or speeds the fleet.
type Brake struct {
	Kind    BrakeKind `json:"kind"`
	Message string    `json:"message"`
	Version string    `json:"version,omitempty"`
	Addon   string    `json:"addon,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	// Source is an order, or a rule's file and line.
	Source   string         `json:"source,omitempty"`
	Failures []plan.Failure `json:"failures,omitempty"`
	Orgs     []string       `json:"orgs"`
	// Clusters counts those that it applies to.
	Clusters int `json:"clusters"`
	// ClusterIDs are theirs, or the name of one that was never read.
	ClusterIDs []string `json:"-"`
}

// Brakes returns the brakes of a pass, the gravest first.
func Brakes(result *upgrade.Result) []Brake {
	var list brakeList
	for org, rollout := range rollouts(result) {
		list.rollout(org, rollout)
	}
	return list.sorted()
}

// BrakesOf returns the brakes of one rollout.
func BrakesOf(org *upgrade.OrgResult, rollout *upgrade.RolloutResult) []Brake {
	var list brakeList
	list.rollout(org, rollout)
	return list.sorted()
}

// brakeList merges the sightings of each brake.
type brakeList struct {
	brakes []*Brake
	index  map[any]*Brake
	org    string
	// cluster is the id of the one that is being looked at, or its name if it was never read. It may stand in several rollouts, and is counted once.
	cluster string
	counted map[sighting]bool
}

type sighting struct {
	brake   *Brake
	cluster string
}

// add counts a cluster for the brake with this key, which is described at its first sighting.
func (l *brakeList) add(key any, describe func() Brake) {
	b := l.index[key]
	if b == nil {
		if l.index == nil {
			l.index, l.counted = map[any]*Brake{}, map[sighting]bool{}
		}
		b = new(describe())
		b.Since, b.Until = stamp(b.Since), stamp(b.Until)
		l.index[key], l.brakes = b, append(l.brakes, b)
	}
	if seen := (sighting{b, l.cluster}); !l.counted[seen] {
		l.counted[seen] = true
		b.Clusters++
		b.ClusterIDs = append(b.ClusterIDs, l.cluster)
	}
	if !slices.Contains(b.Orgs, l.org) {
		b.Orgs = append(b.Orgs, l.org)
	}
}

func (l *brakeList) rollout(org *upgrade.OrgResult, r *upgrade.RolloutResult) {
	l.org = org.Org.Name
	for _, m := range slices.Concat(r.Members, r.Sleepers) {
		l.cluster = cmp.Or(m.ID, m.Name)
		l.terms(m, r.ID.Addon, org.At)
	}
	for _, doubt := range r.Doubts(org.At) {
		for _, m := range doubt.Members {
			l.cluster = cmp.Or(m.ID, m.Name)
			if m.Running().Less(doubt.Version) {
				l.halts(r.HaltsOf(m, doubt.Version, org.At), r.ID)
			}
		}
	}
	for _, s := range r.Standings {
		l.cluster = s.Member.ID
		l.approvalWanted(s, r.ID.Addon)
		for i := range s.Holds {
			if h := &s.Holds[i]; h.Reason == plan.HoldStuck {
				l.add(h, func() Brake {
					return Brake{Kind: Stuck, Message: newPlace(org, r, s.Member).Label() + ": " + h.Message(), Version: h.Upgrade.Version.String(), Addon: r.ID.Addon, Since: h.Since}
				})
			}
		}
	}
}

func (l *brakeList) terms(m *plan.Member, addon string, now time.Time) {
	for _, cause := range m.Terms.Unreadable {
		l.add(cause, func() Brake {
			return Brake{Kind: Unreadable, Message: plan.Hold{Reason: plan.HoldBrakeUnreadable, Detail: cause}.Message()}
		})
	}
	for _, f := range m.Terms.Freezes {
		if f.Over(now) || f.From.Sub(now) > lookAhead {
			continue
		}
		l.add([2]any{f.Source, f.From}, func() Brake {
			b := Brake{Kind: Freeze, Message: plan.Hold{Reason: plan.HoldFrozen, Freeze: &f}.Message(), Since: f.From, Until: f.Until, Source: f.Source}
			if now.Before(f.From) {
				b.Kind = ComingFreeze
			}
			return b
		})
	}
	for _, o := range m.Terms.Orders {
		if kind := listedAs(*o.Order, m, addon); kind != "" && !o.Expired(now) {
			l.add(o.Source(), func() Brake {
				return Brake{
					Kind: kind, Version: o.Release(), Addon: o.Addon, Since: o.At, Until: o.Until, Source: o.Source(),
					Message: fmt.Sprintf("%s: %s by %s: %s", effect(*o.Order), o.Source(), o.By, o.Reason),
				}
			})
		}
	}
}

// listedAs returns "" for an order that is listed otherwise, or no longer matters to the member.
func listedAs(o brake.Order, m *plan.Member, addon string) BrakeKind {
	switch {
	case o.Kind == brake.OrderSkip:
		return Skip
	case o.Addon != addon || m.Asleep != "":
		return ""
	case o.Kind == brake.OrderExpedite:
		return Expedite
	case o.Kind == brake.OrderApprove && m.NeedsApproval(o) && slices.ContainsFunc(m.Available, o.Names):
		return Approval
	}
	return ""
}

// effect says what an expedite, a skip or an approval does.
func effect(o brake.Order) (text string) {
	switch o.Kind {
	case brake.OrderSkip:
		text = "cluster " + strings.Join(o.Match.Clusters, ", ") + " is left alone"
	case brake.OrderApprove:
		text = o.Release() + " is approved"
	default:
		text = fmt.Sprintf("%s needs a soak of only %s", o.Version, timetext.Span(o.Soak()))
	}
	if o.Now {
		text += " and ignores schedules"
	}
	if o.ThroughFreezes {
		text += " and passes freezes"
	}
	if !o.Until.IsZero() {
		text += " until " + plan.When(o.Until)
	}
	return text
}

func (l *brakeList) approvalWanted(s plan.Standing, addon string) {
	for _, h := range s.Holds {
		if h.Leads {
			l.add([3]string{string(ApprovalWanted), addon, h.Version.String()}, func() Brake {
				return Brake{
					Kind: ApprovalWanted, Version: h.Version.String(), Addon: addon, Since: h.Since,
					Message: h.Version.String() + prefixed(" of add-on ", addon) + " is ready, and waits for approval",
				}
			})
		}
	}
}

func (l *brakeList) halts(halts []plan.Halt, id plan.ID) {
	for _, h := range halts {
		var key any = [4]string{id.OrgID, string(id.Stream), h.Version.String(), h.Publisher}
		source := ""
		if h.Order != nil {
			source = "order " + h.Order.ID
			key = source
		}
		l.add(key, func() Brake {
			return Brake{
				Kind: Halt, Message: plan.Hold{Reason: plan.HoldHalted, Version: h.Version, Halt: &h}.Message() + prefixed("; add-on ", id.Addon),
				Version: h.Version.String(), Addon: id.Addon, Since: h.Since, Source: source, Failures: h.Failures,
			}
		})
	}
}

func (l *brakeList) sorted() []Brake {
	order := []BrakeKind{Unreadable, Halt, Stuck, Freeze, ComingFreeze, ApprovalWanted, Skip, Expedite, Approval}
	all := make([]Brake, len(l.brakes))
	for i, b := range l.brakes {
		all[i] = *b
	}
	slices.SortFunc(all, func(a, b Brake) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)), a.Since.Compare(b.Since), cmp.Compare(a.Message, b.Message))
	})
	return all
}

// Reach says how many clusters it applies to, and where.
func (b Brake) Reach() string {
	return term.Count(b.Clusters, "cluster") + " in " + some(b.Orgs, len(b.Orgs))
}

// writeBrakes puts them above a view.
func writeBrakes(w io.Writer, style term.Style, result *upgrade.Result) {
	var table term.Table
	brakes := Brakes(result)
	for _, b := range brakes {
		color, text := term.Yellow, b.Message
		if b.Kind == Unreadable || b.Kind == Halt || b.Kind == Stuck {
			color = term.Red
		}
		if b.Kind != Stuck {
			text += " [" + b.Reach() + "]"
		}
		table.Add(term.Cell{Text: string(b.Kind), Color: color}, term.Cell{Text: text})
	}
	table.Write(w, style)
	if len(brakes) > 0 {
		fmt.Fprintln(w)
	}
}
