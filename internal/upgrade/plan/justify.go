package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// Justifier returns a function that gives the facts which permit an action, for the record.
func Justifier(r *Rollout, now time.Time) func(Action) string {
	return newPass(r, now).justify
}

func (p *pass) justify(a Action) string {
	m := a.Member
	switch a.Kind {
	case AgreeGate:
		return fmt.Sprintf("the policy approves gate %s", a.Gate)
	case SwitchChannel:
		return fmt.Sprintf("it runs %s, so the next minor is in %s and not in %s", m.Version, a.Channel, m.Channel)
	case UpgradeNodePool:
		return strings.Join(append([]string{"its control plane runs " + m.Version.String()}, m.checkFacts(a.Version)...), "; ")
	case CancelUpgrade, StartRoleJob:
		return a.Why
	}
	var facts []string
	for _, w := range m.Policy.Workloads {
		facts = append(facts, p.workloadFacts(a, w)...)
	}
	if order := p.expedite(m, a.Version); order != nil {
		facts = append(facts, "expedited by order "+order.ID)
	}
	if len(m.Policy.Mutexes) > 0 {
		facts = append(facts, "it has room under "+strings.Join(m.Policy.Mutexes, ", "))
	}
	if m.approvalsNeeded(a.Version) > 0 {
		for _, o := range p.approvals(m, a.Version, a.At) {
			facts = append(facts, fmt.Sprintf("approved by %s (%s)", o.By, o.Source()))
		}
	}
	return strings.Join(slices.Concat(facts, m.checkFacts(a.Version), p.timeFacts(a)), "; ")
}

func (m *Member) checkFacts(v version.Version) (facts []string) {
	if m.Preflight.Read() {
		facts = append(facts, m.preflightFact())
	}
	for _, c := range m.Terms.ChecksOf(brake.Before) {
		if i := runOf(m.Memory.Checks, c, v); i >= 0 {
			facts = append(facts, "check "+c.Name+" passed"+after(": ", m.Memory.Checks[i].Message)+after(" ", m.Memory.Checks[i].URL))
		}
	}
	return facts
}

func (p *pass) timeFacts(a Action) (facts []string) {
	m := a.Member
	l := p.laneOf(m, a.Version)
	if l.thaw != nil {
		facts = append(facts, "freezes are set aside by "+l.thaw.Source())
	}
	switch {
	case l.now != nil:
		return append(facts, "the schedule is set aside by "+l.now.Source())
	case m.Terms.Window > 0:
		return append(facts, fmt.Sprintf("a window of %s from %q in %s", timetext.Span(m.Terms.Window), m.Policy.Schedule, m.Zone()))
	}
	return append(facts, fmt.Sprintf("a slot of %q in %s", m.Policy.Schedule, m.Zone()))
}

func (p *pass) workloadFacts(a Action, w string) []string {
	need := p.demand(a.Member, a.Version)
	facts := []string{fmt.Sprintf("soaked %s of %s days for %s", figure(p.days(need, a.Version, w)), figure(need.days), w)}
	if have := p.evidence(a.Version, w); need.age > 0 || need.clusters > 0 {
		facts = append(facts, fmt.Sprintf("ran %s of %s hours, on %d of %d clusters", figure(have.Age().Hours()), figure(need.age.Hours()), have.Clusters, need.clusters))
	}
	if sector := a.Member.Policy.Sector; sector != "" {
		for _, s := range p.earlierSectors(sector, w).stages {
			if s.sector != "" {
				facts = append(facts, fmt.Sprintf("sector %s runs %s or later", s.sector, s.lowest)+after(", and has passed ", s.passed()))
			}
		}
	}
	return facts
}

// passed names the checks that the stage's members have passed after their upgrades.
func (s *stage) passed() string {
	if !s.named {
		s.named = true
		for _, m := range s.members {
			if m.Memory.Proof != nil {
				for _, name := range m.Memory.Proof.Passed {
					s.checks = append(s.checks, "check "+name)
				}
			}
		}
		slices.Sort(s.checks)
		s.checks = slices.Compact(s.checks)
	}
	return strings.Join(s.checks, ", ")
}
