package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"drover/internal/app/web"
	"drover/internal/app/workspace"
	"drover/internal/delivery/status"
)

// DashboardConfig says where the dashboard is served, and who may see it.
type DashboardConfig struct {
	Address, TokenFile string
	// Open serves other machines without a token.
	Open bool
}

// Listen takes the address. The caller must close the listener.
func (c DashboardConfig) Listen(ctx context.Context, getenv func(string) string) (net.Listener, web.Access, error) {
	access := web.Access{Token: strings.TrimSpace(getenv("DROVER_DASHBOARD_TOKEN")), Open: c.Open}
	if c.TokenFile != "" {
		token, err := workspace.ReadSecretFile(c.TokenFile)
		access.Token = strings.TrimSpace(token)
		if err == nil && access.Token == "" {
			err = errors.New("the file is empty")
		}
		if err != nil {
			return nil, access, fmt.Errorf("--dashboard-token-file: %w", err)
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Address)
	if err != nil {
		return nil, access, fmt.Errorf("%w; choose another address with --listen", err)
	}
	tcp, ok := listener.Addr().(*net.TCPAddr)
	access.Loopback = ok && tcp.IP.IsLoopback()
	return listener, access, nil
}

func (s *Service) dashboard(ctx context.Context) *web.Dashboard {
	views, cfg := s.views, s.config
	views.Interval, views.Now, views.Store = cfg.Interval, s.workspace.Host.Now, s.store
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
