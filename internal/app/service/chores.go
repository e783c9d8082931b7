package service

import (
	"context"
	"time"

	"drover/internal/app/jobs"
	"drover/internal/app/tell"
	"drover/internal/lib/problem"
	"drover/internal/runtime/daemon"
	"drover/internal/upgrade"
)

// chorePause lets news collect, so that a pass over many organizations makes few messages.
const chorePause = 2 * time.Second

// chores are the work that runs beside the passes, and never holds one up.
type chores struct {
	began    time.Time
	due      chan struct{}
	couriers tell.Couriers
	// pruning is what went wrong in the last one.
	pruning  problem.List
	warnings daemon.Lasting
}

func (c *chores) nudge() {
	select {
	case c.due <- struct{}{}:
	default:
	}
}

// loopChores does the chores after passes and orders, until ctx ends.
func (s *Service) loopChores(ctx context.Context) {
	defer s.chores.couriers.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.chores.due:
			s.startChores(ctx)
		}
		select {
		case <-ctx.Done():
		case <-time.After(chorePause):
			s.reportChores()
		}
	}
}

func (s *Service) doChoresOnce(ctx context.Context) {
	s.startChores(ctx)
	s.chores.couriers.Wait()
	s.reportChores()
}

func (s *Service) startChores(ctx context.Context) {
	store, latest := s.store(), &upgrade.Result{}
	if s.views.Upgrades != nil {
		latest = s.views.Upgrades()
	}
	if store == nil || s.config.DryRun || latest.WrongClock() {
		return
	}
	round := s.upgrades.Round(store, s.chores.began, latest)
	round.Judged, round.PublicURL = s.Deadlines(), s.config.Dashboard.PublicURL
	// In the first interval, organizations and verdicts are still coming in.
	round.Partial = !s.config.Once && round.Now.Sub(s.chores.began) < s.config.Interval
	s.chores.couriers.Start(ctx, round)
	s.chores.pruning = jobs.Prune(ctx, store, latest)
}

func (s *Service) reportChores() {
	s.chores.warnings.Update(s.log, append(s.chores.couriers.Warnings(), s.chores.pruning...))
}
