package report

import (
	"strconv"
	"strings"
	"time"

	"drover/internal/lib/timetext"
	"drover/internal/policy/brake"
)

// ruleLines lists what the rules set for a cluster, by the names that a rules file uses.
func ruleLines(l brake.Terms) []string {
	lines := []string{}
	flag := func(set bool, line string) {
		if set {
			lines = append(lines, line)
		}
	}
	span := func(name string, d time.Duration) { flag(d > 0, name+": "+timetext.Span(d)) }
	count := func(name string, n int) { flag(n > 0, name+": "+strconv.Itoa(n)) }
	flag(l.PoolsKeepSchedule, "nodePools: schedule")
	flag(l.WithdrawAny, "withdraw: any")
	flag(l.Approvals.Minor > l.Approvals.Patch, "approval: "+strconv.Itoa(l.Approvals.Minor)+" for minor")
	flag(l.Approvals.Verified, "approval.verified")
	flag(l.Approvals.Patch > 0, "approval: "+strconv.Itoa(l.Approvals.Patch)+" for any")
	span("window", l.Window)
	span("expectedDuration", l.ExpectedDuration)
	for _, c := range l.Checks {
		lines = append(lines, "check "+c.Name+": "+string(c.When))
	}
	span("stuckAfter", l.StuckAfter)
	span("soak.minAge", l.Soak.MinAge)
	count("soak.minClusters", l.Soak.MinClusters)
	span("soak.maxGap", l.Soak.MaxGap)
	flag(l.Soak.RequireTelemetry, "soak.requireTelemetry")
	flag(l.Soak.RequireHealthy, "soak.requireHealthy")
	flag(l.Soak.Stay, "soak.stay")
	span("soak.stayFor", l.Soak.StayFor)
	count("halt.failures", l.Halt.Failures)
	span("halt.unhealthyWithin", l.Halt.UnhealthyWithin)
	span("halt.unhealthyFor", l.Halt.UnhealthyFor)
	flag(!l.Target.IsZero(), "target: "+l.Target.String())
	flag(len(l.AcceptRisks) > 0, "acceptRisks: "+strings.Join(l.AcceptRisks, " "))
	return lines
}
