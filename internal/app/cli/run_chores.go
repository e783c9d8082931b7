package cli

import (
	"context"
	"time"

	"drover/internal/runtime/daemon"
	"drover/internal/upgrade"
)

// gather is how long news may collect, so that a pass over many organizations makes few messages.
const gather = 2 * time.Second

// housekeeping is the work that runs beside the passes, and never holds one up.
type housekeeping struct {
	began    time.Time
	due      chan struct{}
	warnings daemon.Lasting
}

func (h *housekeeping) nudge() {
	select {
	case h.due <- struct{}{}:
	default:
	}
}

// keepHouse does the chores after passes, until ctx ends. No pass ends before the store is open.
func (s *service) keepHouse(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.house.due:
			s.doChores(ctx)
		}
		select {
		case <-ctx.Done():
		case <-time.After(gather):
		}
	}
}

func (s *service) doChores(ctx context.Context) {
	if s.store == nil || s.options.dryRun {
		return
	}
	latest := &upgrade.Result{}
	if s.shown.Upgrades != nil {
		latest = s.shown.Upgrades()
	}
	s.house.warnings.Update(s.log, s.app.chores(ctx, s.store, &s.options.notify, s.house.began, latest))
}
