package service

import (
	"context"
	"time"

	"drover/internal/runtime/daemon"
	"drover/internal/upgrade"
)

// chorePause lets news collect, so that a pass over many organizations makes few messages.
const chorePause = 2 * time.Second

// chores are the work that runs beside the passes, and never holds one up.
type chores struct {
	began    time.Time
	due      chan struct{}
	warnings daemon.Lasting
}

func (c *chores) nudge() {
	select {
	case c.due <- struct{}{}:
	default:
	}
}

// loopChores does the chores after passes, until ctx ends.
func (s *Service) loopChores(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.chores.due:
			s.doChores(ctx)
		}
		select {
		case <-ctx.Done():
		case <-time.After(chorePause):
		}
	}
}

func (s *Service) doChores(ctx context.Context) {
	store := s.store()
	if store == nil || s.config.DryRun {
		return
	}
	latest := &upgrade.Result{}
	if s.views.Upgrades != nil {
		latest = s.views.Upgrades()
	}
	s.chores.warnings.Update(s.log, s.upgrades.Chores(ctx, store, s.chores.began, latest))
}
