package brake

import (
	"time"

	"drover/internal/lib/version"
)

// Target is a goal and a ceiling, perhaps with a deadline. A deadline never lifts a brake.
type Target struct {
	version.Goal
	// By is zero without a date. With ByEndOfLife, the end of life of the cluster's minor counts too.
	By          time.Time
	ByEndOfLife bool
	// Source is the file and line of the goal.
	Source string
}

// and returns the lower goal, with the earlier date.
func (t Target) and(other Target) Target {
	if t.IsZero() || other.Below(t.Goal) {
		t.Goal, t.Source = other.Goal, other.Source
	}
	t.By, t.ByEndOfLife = earliest(t.By, other.By), t.ByEndOfLife || other.ByEndOfLife
	return t
}

// Dated reports whether the target has a deadline.
func (t Target) Dated() bool { return !t.By.IsZero() || t.ByEndOfLife }

// Deadline returns the date for a cluster whose minor has this end of life; zero if there is none, or it is not known.
func (t Target) Deadline(endOfLife time.Time) time.Time {
	if t.ByEndOfLife {
		return earliest(t.By, endOfLife)
	}
	return t.By
}

// earliest returns the earlier of two times, where zero means not set.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// ChooseTarget sets Target from those of the rules that are meant for the cluster's kind of version.
func (t *Terms) ChooseTarget(meant func(version.Goal) bool) {
	for _, target := range t.targets {
		if meant(target.Goal) {
			t.Target = t.Target.and(target)
		}
	}
	t.targets = nil
}

// EndOfLifeOf returns the earliest date that a rule or the fleet file gives for a minor, or zero.
func (t Terms) EndOfLifeOf(minor version.Minor) (end time.Time) {
	for _, e := range t.EndsOfLife {
		if e.Minor == minor {
			end = earliest(end, e.At)
		}
	}
	return end
}
