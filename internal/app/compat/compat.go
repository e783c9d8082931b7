// Package compat is qontract-reconcile's command line and runtime. It translates them into drover's own commands.
package compat

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"drover/internal/runtime/daemon"
)

// The programs that drover stands in for.
const (
	Reconcile      = "qontract-reconcile"
	RunIntegration = "run-integration"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// Host is the rest of drover, and its process.
type Host struct {
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	// IsSet tells an empty variable from an absent one.
	IsSet     func(string) bool
	Now       func() time.Time
	Version   string
	Transport http.RoundTripper
	// Command runs one of drover's commands, and returns its exit code.
	Command func(ctx context.Context, args []string, stdout, stderr io.Writer) int
	// Service prepares drover run. Its error is one of usage.
	Service func(Setup) (Service, error)
}

// Setup is what drover run gets in place of its own process's.
type Setup struct {
	Flags   []string
	Getenv  func(string) string
	Log     *slog.Logger
	Metrics *daemon.Metrics
}

// Service makes one pass at a time, and keeps its metrics in between.
type Service interface {
	// Pass returns an error only for a mistake that no later pass can mend.
	Pass(context.Context) (Result, error)
	Close()
}

// Result is how a pass went.
type Result int

// The results.
const (
	Clean Result = iota
	// Partial is a pass that did its work, but for some errors.
	Partial
	// Blind is a pass in which nothing could be read.
	Blind
	// NotStarted is a pass without its config or data.
	NotStarted
)

// Main runs one of the two programs, and returns its exit code.
func Main(ctx context.Context, program string, args []string, host Host) int {
	start := host.once
	if program == RunIntegration {
		start = host.repeat
	}
	code, err := start(ctx, args)
	if err != nil {
		fmt.Fprintf(host.Stderr, "error: %v\n", err)
	}
	return code
}

func (h Host) once(ctx context.Context, args []string) (int, error) {
	c, err := parse(args, h.Getenv)
	switch {
	case err != nil:
		return exitUsage, err
	case c.help != "":
		fmt.Fprint(h.Stdout, c.help)
		return 0, nil
	}
	r, err := h.open(c, daemon.Identity{Shards: 1})
	if err != nil {
		return exitUsage, err
	}
	defer r.close()
	code, _, err := r.pass(ctx)
	return code, err
}
