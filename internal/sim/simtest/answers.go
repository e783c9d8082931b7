package simtest

import (
	"fmt"
	"slices"
	"time"
)

// jobTimeout is how long a webhook may be pending.
const jobTimeout = 6 * time.Hour

// proof is how far a member's last upgrade has passed the checks after it.
type proof struct {
	// passing has, by check, since when it has passed without a break.
	passing map[string]time.Time
	done    map[string]bool
	// failed is when a check failed and drover must know. With mayHaveFailed alone, a kill may have lost that.
	failed        time.Time
	mayHaveFailed bool
}

func newProof() proof { return proof{passing: map[string]time.Time{}, done: map[string]bool{}} }

func (m *member) checks(after bool) []CheckRule {
	return slices.DeleteFunc(m.brakes().Checks, func(c CheckRule) bool { return c.After != after })
}

// arrived is the version that the checks after an upgrade are about.
func (m *member) arrived() string {
	if m.Hosted {
		return m.runs()
	}
	return m.version
}

// unchecked reports whether the member's last upgrade has yet to pass its checks.
func (m *member) unchecked() bool { return m.proven != m.arrived() && len(m.checks(true)) > 0 }

// countsAs is the version that the member runs for later sectors and inheritors.
func (m *member) countsAs() string {
	if m.unchecked() && below(m.proven, m.runs()) {
		return m.proven
	}
	return m.runs()
}

// keepsOut reports whether the member takes up room that another needs. Those whose checks have failed make room for each other.
func (m *member) keepsOut(other *member) bool {
	bothFailed := m.proof.mayHaveFailed && other.proof.mayHaveFailed
	return len(m.bookings) > 0 || m.unchecked() && !bothFailed && !m.skipped(m.rollout.replay.at)
}

// hearBefore takes in the answers that were given before t.
func (p *replay) hearBefore(t time.Time) {
	for ; len(p.answers) > 0 && p.answers[0].At.Before(t); p.answers = p.answers[1:] {
		a := p.answers[0]
		// An answer is judged by the policies of its own pass.
		p.creditBefore(a.At.Add(time.Nanosecond))
		addon := ""
		if p.isAddonRelease(a.Version) {
			addon = Addon
		}
		m := p.named(a.Cluster, addon)
		if m == nil {
			continue
		}
		checks := m.brakes().Checks
		i := slices.IndexFunc(checks, func(c CheckRule) bool { return c.Name == a.Check })
		if i < 0 {
			p.findings = append(p.findings, Finding{HandsOff, a.At, a.Cluster, "no rule gives it the check " + a.Check})
			continue
		}
		if why := m.startsAgain(checks[i], a); why != "" {
			p.findings = append(p.findings, Finding{SecondID, a.At, a.Cluster, a.Check + " of " + a.Version + " " + why})
		}
		key := checkKey{a.Check, a.Version}
		if m.latest[key].ID != a.ID {
			m.began[key] = a.At
		}
		m.latest[key] = a
		if checks[i].After && a.Version == m.arrived() {
			m.hearAfter(checks[i], a)
		}
	}
}

type checkKey struct{ check, version string }

func (s *Scenario) isAddonRelease(version string) bool {
	for _, r := range s.AddonReleases {
		if r.Version == version {
			return true
		}
	}
	return false
}

// startsAgain says why a webhook may not be called under this id.
func (m *member) startsAgain(c CheckRule, a Answer) string {
	key := checkKey{a.Check, a.Version}
	last, began := m.latest[key], m.began[key]
	switch {
	case last.ID == "" || last.ID == a.ID:
	case c.After && m.proof.mayHaveFailed && m.resumed(a.Version, a.At).After(began):
	case !c.After && (last.Result == Fail || a.At.Sub(began) >= jobTimeout):
	default:
		return fmt.Sprintf("is called as %s, and was as %s", a.ID, last.ID)
	}
	return ""
}

func (m *member) hearAfter(c CheckRule, a Answer) {
	r, proof := m.rollout, &m.proof
	kept := !slices.ContainsFunc(r.replay.kills, a.At.Equal)
	if !proof.failed.IsZero() && m.resumed(a.Version, a.At).After(proof.failed) {
		*proof = newProof()
		proof.mayHaveFailed = true
	}
	switch {
	case a.Result == Fail:
		// The orders of that moment came before the pass.
		f := mishap{cluster: m.Name, version: a.Version, at: a.At.Add(time.Nanosecond)}
		proof.mayHaveFailed = true
		if kept {
			f.known, proof.failed = a.At, a.At
		}
		r.mishaps = append(r.mishaps, f)
	case !proof.failed.IsZero():
		// A failure stands, whatever is said later.
	case a.Result == Pass:
		if proof.passing[c.Name].IsZero() {
			proof.passing[c.Name] = a.At
		}
		if a.At.Sub(proof.passing[c.Name]) >= c.For {
			proof.done[c.Name] = true
		}
		if len(proof.done) == len(m.checks(true)) {
			m.proven = a.Version
		}
	case kept:
		delete(proof.passing, c.Name)
	}
}

// notCleared says which check keeps the member from a version. Each must have passed, and not earlier than since.
func (m *member) notCleared(version string, since time.Time) string {
	for _, c := range m.checks(false) {
		switch a := m.latest[checkKey{c.Name, version}]; {
		case a.At.Before(since):
			return fmt.Sprintf("check %s was not asked at %s", c.Name, since.Format(time.RFC3339))
		case a.Result != Pass:
			return fmt.Sprintf("check %s said %s", c.Name, a.Result)
		}
	}
	return ""
}

// stillChecked says why the member must stay where it is. After a failure it may take a later release.
func (m *member) stillChecked() string {
	if m.unchecked() && !m.proof.mayHaveFailed {
		return "the checks of " + m.arrived() + " are not over"
	}
	return ""
}

// lastPassBefore is zero if there was none.
func (r *rollout) lastPassBefore(t time.Time) time.Time {
	if i, _ := slices.BinarySearchFunc(r.passes, t, time.Time.Compare); i > 0 {
		return r.passes[i-1]
	}
	return time.Time{}
}
