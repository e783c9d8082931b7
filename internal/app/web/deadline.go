package web

import (
	"context"
	"time"

	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/report"
)

// JudgeDeadlines forecasts the latest passes if a cluster has a deadline, and returns them with their verdicts.
// Without one it returns nil, and costs next to nothing. It waits for the rest that the forecast before has earned.
func (d *Dashboard) JudgeDeadlines(ctx context.Context) (*upgrade.Result, error) {
	c := d.cache
	if c.Upgrades == nil || !forecast.HasDeadlines(c.Upgrades()) {
		return nil, nil //nolint:nilnil // To have no deadline is no failure.
	}
	c.mu.Lock()
	rest := time.Until(c.rested)
	c.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(rest):
	}

	ahead, err := c.outlook(ctx, c.snapshot(), 2*outlookWithin)
	if err != nil {
		return nil, err
	}
	judged := *ahead.of.current
	judged.Deadline = ahead.forecast.Deadline
	return &judged, nil
}

// verdicts are by place, since the forecast may be that of an earlier pass.
type verdicts map[report.Place]*deadline.Outlook

// Of returns nil for a cluster without a deadline.
func (v verdicts) Of(row *report.Row) *deadline.Outlook { return v[row.Place] }

func verdictsOf(f *forecast.Forecast) verdicts {
	all := verdicts{}
	for _, c := range f.Clusters {
		if c.Deadline != nil {
			all[c.Place] = c.Deadline
		}
	}
	return all
}
