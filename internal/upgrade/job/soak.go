package job

import (
	"math"
	"slices"
	"time"

	"drover/internal/upgrade/plan"
)

// The markers that take the place of a remaining soak. Existing alerts compare with them.
const (
	markScheduled = -1
	markStarted   = -2
	markOverdue   = -3
	markBlocked   = -4
)

const overdueAfter = 6 * time.Hour

// remainingSoak returns the days left, or a marker, by version.
func remainingSoak(s plan.Standing, now time.Time) map[string]float64 {
	values := map[string]float64{}
	upgrades := upgradesOf(s)
	overtaken := false
	for _, c := range slices.Backward(s.Candidates) {
		value := soakValue(c, upgrades, now)
		if value < 0 || !overtaken {
			values[c.Version.String()] = value
		}
		overtaken = overtaken || value <= 0 && value != markBlocked
	}
	return values
}

func soakValue(c plan.Candidate, upgrades []*plan.Upgrade, now time.Time) float64 {
	booked, mark := false, 0.0
	for _, u := range upgrades {
		if u.Version.Equal(c.Version) {
			// Several node pools can be on their way to one version.
			booked, mark = true, min(mark, marker(u, now))
		}
	}
	switch {
	case mark < 0:
		return mark
	case c.Blocked && !booked:
		return markBlocked
	}
	return max(0, math.Round(c.Needed*100)-math.Round(c.Soaked*100)) / 100
}

// marker returns 0 for a state that has none.
func marker(u *plan.Upgrade, now time.Time) float64 {
	switch {
	case u.State == plan.StateScheduled:
		return markScheduled
	case !u.Running():
		return 0
	case !u.NextRun.IsZero() && now.Sub(u.NextRun) >= overdueAfter:
		return markOverdue
	}
	return markStarted
}

// upgradesOf returns a member's upgrades, including one that was booked and is in no list yet.
func upgradesOf(s plan.Standing) []*plan.Upgrade {
	var upgrades []*plan.Upgrade
	for _, hold := range s.Holds {
		if hold.Reason == plan.HoldBusy && hold.Upgrade != nil {
			upgrades = append(upgrades, hold.Upgrade)
		}
	}
	return upgrades
}
