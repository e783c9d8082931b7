package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app/demo"
	"drover/internal/app/web"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

// dashboardOptions say who may see the dashboard.
type dashboardOptions struct {
	tokenFile nonEmpty
	open      bool
}

func (o *dashboardOptions) declare(cmd *cobra.Command) {
	cmd.Flags().Var(&o.tokenFile, "dashboard-token-file", "`file` with the token that the dashboard asks for (default: the value of DROVER_DASHBOARD_TOKEN)")
	cmd.Flags().BoolVar(&o.open, "dashboard-open", false, "serve the dashboard to other machines without a token")
}

func (a *app) listenForDashboard(ctx context.Context, address nonEmpty, o *dashboardOptions) (net.Listener, web.Access, error) {
	access := web.Access{Token: strings.TrimSpace(a.Getenv("DROVER_DASHBOARD_TOKEN")), Open: o.open}
	if o.tokenFile != "" {
		token, err := readSecretFile(string(o.tokenFile))
		access.Token = strings.TrimSpace(token)
		if err == nil && access.Token == "" {
			err = errors.New("the file is empty")
		}
		if err != nil {
			return nil, access, fmt.Errorf("--dashboard-token-file: %w", err)
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(address))
	if err != nil {
		return nil, access, fmt.Errorf("%w; choose another address with --listen", err)
	}
	tcp, ok := listener.Addr().(*net.TCPAddr)
	access.Loopback = ok && tcp.IP.IsLoopback()
	return listener, access, nil
}

func (s *service) dashboard(ctx context.Context) http.Handler {
	cfg, o := s.shown, s.options
	cfg.Interval, cfg.Now = o.interval, s.app.Now
	cfg.Store = func() state.Store {
		if store := s.opened.Load(); store != nil {
			return *store
		}
		return nil
	}
	if o.shard.Count > 1 {
		cfg.Notes = append(cfg.Notes, fmt.Sprintf("Shard %d of %d", o.shard.ID, o.shard.Count))
	}
	if o.dryRun {
		cfg.Notes = append(cfg.Notes, "Dry run")
	}
	return web.New(ctx, cfg)
}

func (a *app) serveDemo(ctx context.Context, scenario demo.Scenario, address nonEmpty, o *dashboardOptions) error {
	listener, access, err := a.listenForDashboard(ctx, address, o)
	if err != nil {
		return err
	}
	defer listener.Close()
	if access.Closed() {
		return usagef("%s", web.HowToOpen)
	}
	world, err := demo.Start(ctx, scenario)
	if err != nil {
		return err
	}
	defer world.Close()
	bar := a.startProgress("Simulating")
	outcome, err := world.Run(ctx, bar.Set)
	bar.Stop()
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: access.Guard(web.New(ctx, web.Config{
		Upgrades: func() *upgrade.Result { return outcome.Final }, Store: func() state.Store { return world.Reconciler.Store },
		Interval: scenario.Step, Now: world.Sim.Now, Notes: []string{"Simulated fleet"},
	}))}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	a.notef("Serving the dashboard of a simulated fleet on http://%s until interrupted.", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
