package plan

import (
	"fmt"
	"strings"
	"time"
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
		return "its control plane runs " + m.Version.String()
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
	return strings.Join(append(facts, fmt.Sprintf("a slot of %q in %s", m.Policy.Schedule, m.Zone())), "; ")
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
				facts = append(facts, fmt.Sprintf("sector %s runs %s or later", s.sector, s.lowest))
			}
		}
	}
	return facts
}
