package service

import (
	"context"
	"fmt"

	"drover/internal/app/identity"
	"drover/internal/app/ordering"
	"drover/internal/app/web"
	"drover/internal/delivery/status"
)

func (s *Service) dashboard(ctx context.Context, counter *ordering.Counter, gate *identity.Gate) *web.Dashboard {
	views, cfg := s.views, s.config
	views.Interval, views.Now, views.Store = cfg.Interval, s.workspace.Host.Now, s.store
	views.Failures = s.daemon.Failures
	views.Counter, views.Gate = counter, gate
	if s.readsSaasFiles() {
		views.Deliveries = func() *status.Result { return s.deliveryStatus(ctx) }
	}
	if cfg.Shard.Count > 1 {
		views.Notes = append(views.Notes, fmt.Sprintf("Shard %d of %d", cfg.Shard.ID, cfg.Shard.Count))
	}
	if cfg.DryRun {
		views.Notes = append(views.Notes, "Dry run")
	}
	return web.New(ctx, views)
}
