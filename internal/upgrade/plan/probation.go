package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"drover/internal/policy/brake"
)

// Probation is the time after an upgrade in which a new health error counts against its version.
type Probation struct {
	Seen
	Ended time.Time `json:"ended"`
	// Checked is when health was last read. An error found after a gap may have begun right then.
	Checked time.Time `json:"checked"`
	// Errors gives, for each new error, when it was first seen.
	Errors map[string]time.Time `json:"sick,omitempty"`
}

func (t *tracker) followHealth() {
	probations := t.next.Probations
	t.next.Probations = nil
	for _, p := range probations {
		if p.Version.Less(t.VersionOf(p.Pool)) || t.Terms.Halt.UnhealthyWithin == 0 && len(t.Terms.Unreadable) == 0 {
			continue
		}
		if !t.Alerts.Read() || len(t.Terms.Unreadable) > 0 || t.examine(&p) {
			t.next.Probations = append(t.next.Probations, p)
		}
	}
}

// examine reports whether the probation goes on.
func (t *tracker) examine(p *Probation) bool {
	end := p.Ended.Add(t.Terms.Halt.UnhealthyWithin)
	sick := map[string]time.Time{}
	for _, alert := range t.Unhealthy {
		if since, ok := p.Errors[alert]; ok {
			sick[alert] = since
		} else if !slices.Contains(p.Alerts, alert) && p.Checked.Before(end) {
			sick[alert] = t.now.UTC()
		}
	}
	p.Alerts = without(p.Alerts, func(alert string) bool { return !slices.Contains(t.Unhealthy, alert) })
	p.Errors, p.Checked = sick, t.now.UTC()
	for _, alert := range slices.Sorted(maps.Keys(sick)) {
		if since := sick[alert]; t.now.Sub(since) >= cmp.Or(t.Terms.Halt.UnhealthyFor, brake.DefaultUnhealthyFor) {
			t.fail(p.Seen, FailureUnhealthy, since, fmt.Sprintf("%s has fired since %s, after the upgrade", alert, When(since)))
			return false
		}
	}
	return len(sick) > 0 || t.now.Before(end)
}
