package cli

import (
	"context"
	"io"
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"drover/internal/app/compat"
	"drover/internal/client/outbound"
)

// Args returns a process's arguments for Main. Linked under the name of one of qontract-reconcile's programs, drover is that program.
func Args(process []string) []string {
	if name := filepath.Base(process[0]); name == compat.Reconcile || name == compat.RunIntegration {
		return append([]string{name}, process[1:]...)
	}
	return process[1:]
}

func (a *app) compatCommand(program, short, example string) *cobra.Command {
	return &cobra.Command{
		Use: program, Short: short, Example: "  " + example, DisableFlagParsing: true, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return exitStatus(compat.Main(cmd.Context(), program, args, compat.Host{
				Stdout: a.Stdout, Stderr: a.Stderr, Getenv: a.Getenv, Now: a.Now, IsSet: func(name string) bool { return a.IsSet != nil && a.IsSet(name) },
				Version: currentBuild().Version, Service: a.compatService,
				Transport: outbound.NewTransport(outbound.Options{UserAgent: userAgent(), Paired: true, Tune: outbound.TrustCertFile(a.Getenv)}),
				Command: func(ctx context.Context, args []string, stdout, stderr io.Writer) int {
					env := a.Env
					env.Stdout, env.Stderr = stdout, stderr
					return Main(ctx, args, env)
				},
			}))
		},
	}
}

// singlePasses is drover run --once, again and again in one process.
type singlePasses struct{ *service }

func (a *app) compatService(setup compat.Setup) (compat.Service, error) {
	inner, o, cmd := &app{Env: a.Env}, newRunOptions(), &cobra.Command{}
	inner.Getenv = setup.Getenv
	o.declare(cmd)
	// These are the compat layer's own.
	onlyTyped(cmd, "log-level", "log-format")
	if err := cmd.ParseFlags(append(setup.Flags, "--once")); err != nil {
		return nil, err
	}
	if err := flagsFromEnv(cmd.Flags(), inner.Getenv); err != nil {
		return nil, err
	}
	if err := o.resolve(inner); err != nil {
		return nil, err
	}
	s := inner.newService(o, setup.Log, setup.Metrics, func() {})
	// A sidecar may forward the log to a chat.
	s.app.Stderr = slog.NewLogLogger(setup.Log.Handler(), slog.LevelDebug).Writer()
	return singlePasses{s}, nil
}

func (s singlePasses) Pass(ctx context.Context) (compat.Result, error) {
	clean := s.daemon.Once(ctx)
	s.doChores(ctx)
	switch skipped, blind := s.daemon.Stalled(); {
	case skipped || ctx.Err() != nil:
		return compat.NotStarted, s.fatal
	case blind:
		return compat.Blind, s.fatal
	case !clean:
		return compat.Partial, s.fatal
	}
	return compat.Clean, s.fatal
}

func (s singlePasses) Close() { s.close() }
