package plan

import (
	"slices"
	"time"

	"drover/internal/lib/timetext"
)

// maxListed bounds each list of commits in a Memory.
const maxListed = 100

// Memory tells a person's moves of a subscriber's ref from drover's.
type Memory struct {
	// Ref is the one last seen, Since a time, and Deploys the number of the last deploy seen.
	Ref     string    `json:"ref"`
	Since   time.Time `json:"since,omitzero"`
	Deploys int       `json:"deploys,omitempty"`
	// Offered are the commits that drover has asked for, and that have not arrived yet.
	Offered []string `json:"offered,omitempty"`
	// Kept is when a person made the rollback or hotfix that is still in place.
	Kept time.Time `json:"kept,omitzero"`
	// Left are the commits that people have moved away from. Only a person brings one back.
	Left []string `json:"left,omitempty"`
}

func without(commits []string, commit string) []string {
	return slices.DeleteFunc(slices.Clone(commits), func(c string) bool { return c == commit })
}

func with(commits []string, commit string) []string {
	if slices.Contains(commits, commit) {
		return commits
	}
	return append(slices.Clone(commits[max(0, len(commits)+1-maxListed):]), commit)
}

// Offer notes a commit that drover is about to ask for.
func (m Memory) Offer(commit string) Memory {
	if commit != m.Ref {
		m.Offered = with(m.Offered, commit)
	}
	return m
}

// Arrive notes that the ref has moved to a commit that drover offered.
func (m Memory) Arrive(commit string, at time.Time) Memory {
	if commit != m.Ref {
		m.Offered = m.Offered[slices.Index(m.Offered, commit)+1:]
		m.Ref, m.Since, m.Kept = commit, at.UTC(), time.Time{}
	}
	return m
}

// Leave notes a person's verdict on a commit.
func (m Memory) Leave(commit string) Memory {
	m.Left = with(m.Left, commit)
	return m
}

// Remember brings the subscriber's Memory up to date. Its deploys show the moves that came and went between two passes.
func (s Subscriber) Remember(now time.Time) Memory {
	m := s.Memory
	for _, d := range s.Deploys {
		// A deploy that began before the ref moved may end after it, and is no move back.
		if d.Number > s.Memory.Deploys && !d.Began.Before(s.Memory.Since) {
			m = s.move(m, d.Commit, d.Began)
		}
	}
	m.Deploys = s.Deploys.count()
	return s.move(m, s.Ref, now)
}

func (s Subscriber) move(m Memory, to string, at time.Time) Memory {
	from := m.Ref
	switch {
	case to == from:
		return m
	case slices.Contains(m.Offered, to):
		return m.Arrive(to, at)
	case from == "":
		if slices.Contains(s.Hotfixes, to) && s.position(to) < 0 {
			m.Kept = at.UTC()
		}
	case s.position(to) > s.position(from) && (s.position(from) >= 0 || m.Kept.IsZero()):
		// A person has only promoted it early.
		m.Kept = time.Time{}
	default:
		m = m.Leave(from)
		m.Kept = at.UTC()
	}
	m.Ref, m.Since = to, at.UTC()
	m.Offered, m.Left = nil, without(m.Left, to)
	return m
}

// position is a commit's place in the order in which the first publisher got them, or -1.
func (s Subscriber) position(commit string) int {
	publishers := s.publishers()
	if len(publishers) == 0 {
		return -1
	}
	return publishers[0].Deploys.first(commit)
}

// kept holds back a commit that would undo what a person did.
func (s Subscriber) kept(commit string) (Wait, bool) {
	m := s.Memory
	switch {
	case commit == s.Ref:
		return Wait{}, false
	case slices.Contains(m.Left, commit):
		return waitf(Kept, "a person moved it off %.7s, so it waits for a newer commit", commit), true
	case !m.Kept.IsZero() && slices.ContainsFunc(s.publishers(), func(p Publisher) bool { return p.had(commit, m.Kept) }):
		return waitf(Kept, "a person moved it to %.7s at %s, when %.7s was published already, so it waits for a newer commit", s.Ref, timetext.When(m.Kept), commit), true
	}
	return Wait{}, false
}

// had reports whether the publisher deployed its commit by a time.
func (p Publisher) had(commit string, by time.Time) bool {
	if i := p.Deploys.first(commit); i >= 0 && !p.Deploys[i].Began.After(by) {
		return true
	}
	if p.Record == nil {
		return false
	}
	since, _ := p.Record.Since()
	return !since.After(by)
}
