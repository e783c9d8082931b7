package simtest

import (
	"slices"
	"time"
)

// Target is the minor that a rule sets for all OpenShift clusters, from a time on.
type Target struct {
	From  time.Time
	Minor string
}

// target is empty while there is none.
func (s *Scenario) target(at time.Time) (minor string) {
	for _, t := range s.Targets {
		if !t.From.After(at) {
			minor = t.Minor
		}
	}
	return minor
}

func (s *Scenario) targetRules(at time.Time) []object {
	if s.target(at) == "" {
		return nil
	}
	return []object{{"target": object{"version": s.target(at)}}}
}

// beyondTarget takes a version or a minor.
func (m *member) beyondTarget(version string, at time.Time) string {
	target := m.rollout.replay.target(at)
	if target == "" || m.Provider == ClusterAPI || m.rollout.addon != "" || !below(target, minor(version)) {
		return ""
	}
	return "the target is " + target
}

func (m *member) risky(version string) string {
	if slices.Contains(m.Risky, version) {
		return "the cluster knows of a risk"
	}
	return ""
}
