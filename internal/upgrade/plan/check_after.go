package plan

import (
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// Proof is how far a member's upgrades have passed the checks that follow them. It goes by the version that
// the member runs and not by the upgrades that were seen, so one between two passes is checked too.
type Proof struct {
	// Proven is the version that passed last, or that the member ran when a rule first asked.
	Proven version.Version `json:"proven"`
	// Passed names the checks that Proven has passed.
	Passed []string `json:"passed,omitempty"`
	// Version is the one that is being checked, or has failed; zero if none.
	Version version.Version `json:"version,omitzero"`
	Runs    []CheckRun      `json:"runs,omitempty"`
}

func (p *Proof) open() bool { return p != nil && !p.Version.IsZero() }

// failedAt is zero unless a check has failed.
func (p *Proof) failedAt() time.Time {
	if p != nil {
		if i := slices.IndexFunc(p.Runs, func(run CheckRun) bool { return run.Result == Fail }); i >= 0 {
			return p.Runs[i].Since
		}
	}
	return time.Time{}
}

// Interrupted returns the proof of a member that is not being asked about, so that the time of its checks starts again.
func (p *Proof) Interrupted(why string) *Proof {
	next := *p
	next.Runs = slices.Clone(p.Runs)
	for i, run := range next.Runs {
		if run.Result == Pass && !run.Done {
			next.Runs[i].Answer = Answer{Result: Unanswered, Message: why}
		}
	}
	return &next
}

// Proven returns the version that the member counts as running, for later sectors and inheritors.
func (m *Member) Proven() version.Version {
	if proof := m.Memory.Proof; proof != nil {
		return version.Min(m.Running(), proof.Proven)
	}
	return m.Running()
}

// Arrived returns the version that the member's checks are about: where pools are booked apart, the one that they have reached too.
func (m *Member) Arrived() version.Version {
	if m.Hosted || m.Unaccepted != "" {
		return m.Running()
	}
	return m.Version
}

// FailedChecks reports a member that keeps its mutexes for a failed check. It may still go on to a later release.
func (m *Member) FailedChecks() bool { return !m.Memory.Proof.failedAt().IsZero() }

// settleProof begins the checks of a version once the member has arrived on it. Call it before its memory is settled.
func (r *Rollout) settleProof(m *Member, now time.Time) *Proof {
	checks, arrived := m.Terms.ChecksOf(brake.After), m.Arrived()
	// An order's pass may have older rules than the service, and a broken policy may have lost the sector that a rule matches.
	unsure := r.OnlyBrakes || m.Invalid != ""
	switch {
	case len(m.Terms.Unreadable) > 0 || arrived.IsZero() || m.Unread:
		return m.Memory.Proof
	case unsure && (len(checks) == 0 || m.Memory.Proof.open()):
		return m.Memory.Proof
	case len(checks) == 0:
		return nil
	}
	proof := Proof{Proven: m.cameFrom()}
	if m.Memory.Proof != nil {
		proof = *m.Memory.Proof
	}
	switch failed := proof.failedAt(); {
	case !proof.Proven.Less(arrived):
		return &Proof{Proven: arrived, Passed: proof.Passed}
	case m.upgrading() || m.unreadable() != "":
		return &proof
	case !proof.Version.Equal(arrived) || !failed.IsZero() && !r.resumed(m, arrived, "").Before(failed):
		proof.Version, proof.Runs = arrived, nil
	}

	var runs []CheckRun
	for _, c := range checks {
		run := r.newRun(m, c, arrived, now)
		if i := runOf(proof.Runs, c, arrived); i >= 0 {
			run = proof.Runs[i]
		}
		runs = append(runs, run)
	}
	proof.Runs = runs
	if m.Skip(now) != nil {
		return proof.Interrupted("the cluster is skipped")
	}
	return proof.concluded()
}

// settleSleepers frees those whose checks have been removed. The others hold later sectors until they wake and pass.
func (r *Rollout) settleSleepers() {
	for _, m := range r.Sleepers {
		if len(m.Terms.ChecksOf(brake.After))+len(m.Terms.Unreadable) == 0 {
			m.Memory.Proof = nil
		}
	}
}

// cameFrom is the version before any upgrade that the last pass knew of.
func (m *Member) cameFrom() version.Version {
	from := m.Arrived()
	for _, s := range m.Memory.Seen {
		if !s.From.IsZero() && !s.Over {
			from = version.Min(from, s.From)
		}
	}
	for _, in := range m.Memory.Intents {
		if in.Kind.Books() && !in.From.IsZero() {
			from = version.Min(from, in.From)
		}
	}
	return from
}

func (m *Member) upgrading() bool { return slices.ContainsFunc(m.Upgrades.Value, Upgrade.Running) }

func (p Proof) concluded() *Proof {
	if slices.ContainsFunc(p.Runs, func(run CheckRun) bool { return !run.Done }) {
		return &p
	}
	done := &Proof{Proven: p.Version}
	for _, run := range p.Runs {
		done.Passed = append(done.Passed, run.Name)
	}
	return done
}

// AfterQuestions returns what to ask about the upgrades that have ended. Review has begun their runs,
// which must be stored before a webhook is called.
func (r *Rollout) AfterQuestions(now time.Time) (questions []Question) {
	for _, m := range r.Members {
		proof := m.Memory.Proof
		if !proof.open() || m.FailedChecks() || m.Skip(now) != nil || m.upgrading() || !proof.Version.Equal(m.Arrived()) {
			continue
		}
		for _, c := range m.Terms.ChecksOf(brake.After) {
			if i := runOf(proof.Runs, c, proof.Version); i >= 0 && !proof.Runs[i].Done {
				questions = append(questions, proof.Runs[i].question(m, c))
			}
		}
	}
	return questions
}

func (m *Member) takeAfter(q Question, a Answer, now time.Time) []Event {
	if a.Result == "" {
		return nil
	}
	proof := *m.Memory.Proof
	run := proof.Runs[runOf(proof.Runs, q.Check, q.Version)].answered(q.Check, a, now)
	if limit := m.Terms.Soak.MaxGap; limit > 0 && run.Result == Pass && now.Sub(run.Heard) > limit {
		run.Since = now.UTC()
	}
	run.Heard = now.UTC()
	run.Done = run.Result == Pass && now.Sub(run.Since) >= q.Check.For
	proof.Runs = withRun(proof.Runs, run)
	m.Memory.Proof = proof.concluded()

	switch {
	case run.Done:
		return []Event{run.event(EventCheckPassed, m)}
	case run.Result == Fail:
		e := run.event(EventCheckFailed, m)
		e.failure = &Failure{
			Version: run.Version, ClusterID: m.ID, Cluster: m.Name, UpgradeID: run.ID, Kind: FailureCheck, At: now.UTC(),
			Detail: "check " + run.Name + after(": ", run.Message),
		}
		return []Event{e}
	}
	return nil
}

// proofHolds returns the checks that the member's last upgrade has yet to pass; once one has failed, only such.
func (m *Member) proofHolds() (why holds) {
	proof := m.Memory.Proof
	if !proof.open() {
		return nil
	}
	for _, run := range proof.Runs {
		if run.Done || m.FailedChecks() && run.Result != Fail {
			continue
		}
		h := Hold{Reason: HoldCheck, Check: &run, Since: run.Since, Until: run.Since}
		if i := slices.IndexFunc(m.Terms.Checks, func(c *brake.Check) bool { return c.Key == run.Key }); i >= 0 {
			h.Source, h.Until = m.Terms.Checks[i].Source, run.Since.Add(m.Terms.Checks[i].For)
		}
		if run.Result != Pass {
			h.Until = time.Time{}
		}
		why.add(h)
	}
	return why
}
