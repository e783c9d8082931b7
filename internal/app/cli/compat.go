package cli

import (
	"context"
	"io"
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"drover/internal/app/compat"
	"drover/internal/app/service"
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
				Version: a.host.Version, Service: a.compatService,
				Transport: outbound.NewTransport(outbound.Options{UserAgent: a.host.UserAgent(), Paired: true, Tune: outbound.TrustCertFile(a.Getenv)}),
				Command: func(ctx context.Context, args []string, stdout, stderr io.Writer) int {
					env := a.Env
					env.Stdout, env.Stderr = stdout, stderr
					return Main(ctx, args, env)
				},
			}))
		},
	}
}

// compatService is drover run --once, for the compat layer to repeat.
func (a *app) compatService(setup compat.Setup) (compat.Service, error) {
	var o runOptions
	cmd := &cobra.Command{}
	o.declare(cmd)
	// These are the compat layer's own.
	onlyTyped(cmd, "log-level", "log-format")
	if err := cmd.ParseFlags(append(setup.Flags, "--once")); err != nil {
		return nil, err
	}
	if err := flagsFromEnv(cmd.Flags(), setup.Getenv); err != nil {
		return nil, err
	}
	host := a.host
	host.Getenv = setup.Getenv
	cfg, err := o.resolve(host)
	if err != nil {
		return nil, err
	}
	// Notes are only for debugging, since a sidecar may forward the log to a chat.
	cfg.Log, cfg.NoteLevel, cfg.Metrics = setup.Log, slog.LevelDebug, setup.Metrics
	return service.New(host, cfg), nil
}
