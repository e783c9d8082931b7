package simtest

import (
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"drover/internal/sim/ocmsim"
)

// Outstanding lists the members that only time keeps from a newer version, counting
// releases still to come. It is empty once every cluster that can arrive has.
// It assumes releases in the default channels.
func Outstanding(s *Scenario, record Record) (findings []Finding) {
	p, _ := judge(s, record)
	for _, r := range p.rollouts {
		r.arrange(record.Now)
		for _, m := range r.members {
			if due := p.due(m); due != "" {
				findings = append(findings, Finding{NeverArrived, record.Now, m.Name, r.org.HistoryKey(r.addon+r.stream) + ": " + due})
			}
		}
	}
	return findings
}

func (p *replay) due(m *member) string {
	switch {
	case !m.ready() || m.Invalid || m.stray() || m.skipped(p.now):
		return ""
	case len(m.bookings) > 0:
		return "its upgrade has not ended"
	case m.stillChecked() != "":
		return m.stillChecked()
	case m.brakes().Healthy && len(p.alerts[m.Name]) > 0 || m.unfit(p.now) != "":
		return ""
	case m.poolsDue(p.now):
		return "a pool runs " + m.runs() + " under " + m.version
	case m.runs() != m.version && m.blocked(m.version) == "":
		return "" // Its pools may wait for a halt, or be about to go first.
	}
	for _, version := range p.candidates(m) {
		unapproved := slices.ContainsFunc(p.openGates(m, version), func(g ocmsim.Gate) bool { return !m.approves(g.Label) })
		if below(m.version, version) && !unapproved && p.willSoak(m, version) &&
			m.unapproved(version, p.now, p.now)+m.beyondTarget(version, p.now)+m.risky(version)+m.blocked(version)+m.halted(version, p.now, false)+m.overtakesSector(version)+m.overtakesPublisher(version) == "" {
			return "it runs " + m.version + " and could take " + version
		}
	}
	return ""
}

func (p *replay) candidates(m *member) []string {
	if m.rollout.addon != "" {
		return []string{slices.MaxFunc(p.AddonReleases, func(a, b ocmsim.AddonRelease) int { return a.At.Compare(b.At) }).Version}
	}
	return slices.DeleteFunc(m.releases(p.now.AddDate(100, 0, 0)), func(version string) bool {
		return semver.MustParse(version).Minor() > semver.MustParse(m.version).Minor()+1
	})
}

// releases are those of the member's kind that are out by a time.
func (m *member) releases(by time.Time) (versions []string) {
	s := m.rollout.replay
	switch {
	case m.Provider == ClusterAPI:
		return s.kubeVersions(by)
	case m.rollout.addon == "":
		return released(s.Releases, by)
	}
	for _, r := range s.AddonReleases {
		if !r.At.After(by) {
			versions = append(versions, r.Version)
		}
	}
	return versions
}

// willSoak reports whether each workload is earning soak on the version, or has
// clearly enough: drover's own count starts up to a pass later than the true one.
func (p *replay) willSoak(m *member, version string) bool {
	for _, workload := range m.Workloads {
		earning, sources := 0, 0
		for _, r := range m.rollout.sources(workload) {
			for _, o := range r.where(func(o *member) bool { return slices.Contains(o.Workloads, workload) }) {
				if o.version == version && p.earns(o) {
					earning++
				}
				sources++
			}
		}
		needed := time.Duration(m.SoakDays)*day + time.Duration(sources)*2*Interval
		brakes := m.brakes()
		if earning == 0 && (brakes.MinAge > 0 || m.SoakDays > 0 && m.soaked(version, workload) < needed) || earning < brakes.MinClusters {
			return false
		}
	}
	return true
}

// sources leaves out the publishers for a workload that the rollout's own history may never have seen.
func (r *rollout) sources(workload string) []*rollout {
	if r.where(func(m *member) bool { return r.replay.earns(m) && slices.Contains(m.Workloads, workload) }) == nil {
		return []*rollout{r}
	}
	return append([]*rollout{r}, r.publishers...)
}
