package service

import (
	"context"
	"sync/atomic"
	"time"

	"drover/internal/app/tell"
	"drover/internal/app/web"
	"drover/internal/lib/problem"
	"drover/internal/runtime/daemon"
	"drover/internal/upgrade"
)

// deadlinePause keeps quick forecasts to a fifth of the time. The dashboard sees to that for those of over a second.
const deadlinePause = 4 * time.Second

// deadlines are the verdicts, which are worked out beside the passes.
type deadlines struct {
	due      chan struct{}
	judged   atomic.Pointer[upgrade.Result]
	warnings daemon.Lasting
}

func (d *deadlines) nudge() {
	select {
	case d.due <- struct{}{}:
	default:
	}
}

// Deadlines returns the passes that were forecast last, with the verdicts in their Deadline. It never waits.
// It returns nil where no cluster has a deadline, or the forecast has failed. The caller must not change the result.
func (s *Service) Deadlines() *upgrade.Result { return s.deadlines.judged.Load() }

// loopDeadlines renews the verdicts after passes, until ctx ends.
func (s *Service) loopDeadlines(ctx context.Context, dashboard *web.Dashboard) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.deadlines.due:
		// Where no pass ends, the results go stale, and their verdicts must go with them.
		case <-time.After(2 * s.config.Interval):
		}
		dashboard.DropOutdated()
		s.judgeDeadlines(ctx, dashboard)
		select {
		case <-ctx.Done():
		case <-time.After(deadlinePause):
		}
	}
}

func (s *Service) judgeDeadlines(ctx context.Context, dashboard *web.Dashboard) {
	judged, err := dashboard.JudgeDeadlines(ctx)
	if ctx.Err() != nil {
		return
	}
	var warnings problem.List
	if err != nil {
		warnings = append(warnings, problem.Warn(problem.Pos{}, "deadlines", "there are no verdicts, since the forecast did not end: %v", err))
	}
	if store := s.store(); store != nil && !s.config.DryRun {
		added, err := tell.JournalLate(ctx, store, judged, s.workspace.Host.Now())
		if err != nil && ctx.Err() == nil {
			warnings = append(warnings, problem.Warn(problem.Pos{}, "deadlines", "%v", err))
		}
		if added {
			s.chores.nudge()
		}
	}
	s.deadlines.warnings.Update(s.log, warnings)
	s.deadlines.judged.Store(judged)
}
