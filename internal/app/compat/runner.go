package compat

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"drover/internal/runtime/daemon"
)

// runner makes the passes of one integration.
type runner struct {
	Host
	call
	log     *slog.Logger
	logFile func() error
	metrics *daemon.Metrics
	toggle  killSwitch
	passes  Service
}

func (h Host) open(c call, id daemon.Identity) (r *runner, err error) {
	id.Version = h.Version
	r = &runner{Host: h, call: c, metrics: daemon.NewMetrics(id), toggle: newKillSwitch(h, c.name)}
	r.log, r.logFile, err = newLog(h, c)
	if err != nil {
		return nil, err
	}
	for _, warning := range c.warnings {
		r.log.Warn(warning)
	}
	if c.service == nil {
		return r, nil
	}
	flags := slices.Concat(c.service, c.flags, []string{fmt.Sprint("--dry-run=", c.dryRun)})
	if c.sharded && h.Getenv("SHARDS") != "" {
		flags = append(flags, "--shards="+h.Getenv("SHARDS"), "--shard-id="+cmp.Or(h.Getenv("SHARD_ID"), "0"))
	}
	// The role Jobs' variables have become flags where they count.
	getenv := func(name string) string {
		if slices.ContainsFunc(roleJob(), func(o option) bool { return o.variable == name }) {
			return ""
		}
		return h.Getenv(name)
	}
	r.passes, err = h.Service(Setup{Flags: flags, Getenv: getenv, Log: r.log, Metrics: r.metrics})
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *runner) close() {
	if r.passes != nil {
		r.passes.Close()
	}
	if err := r.logFile(); err != nil {
		fmt.Fprintf(r.Stderr, "warning: LOG_FILE: %v\n", err)
	}
}

// pass returns the exit code, and whether the integration got to start.
func (r *runner) pass(ctx context.Context) (code int, started bool, err error) {
	enabled := r.toggle.enabled(ctx, r.log)
	if !enabled || r.passes == nil {
		// A service counts its own.
		r.metrics.CountPass(r.name)
	}
	switch {
	case !enabled:
		r.log.Info("the integration is disabled by its Unleash toggle")
		return 0, true, nil
	case r.note != "":
		r.log.Info(r.note)
		r.note = ""
		return 0, true, nil
	case r.command != nil:
		return r.runCommand(ctx), true, nil
	case r.passes == nil:
		return 0, true, nil
	}
	result, err := r.passes.Pass(ctx)
	if err != nil || result != Clean && (result != Partial || !r.lenient) {
		code = exitFailed
	}
	return code, result != NotStarted, err
}

// runCommand sends a command's text through the log. A check that passes stays quiet.
func (r *runner) runCommand(ctx context.Context) int {
	args, stdout := r.command, &logWriter{log: r.log, level: slog.LevelDebug}
	if r.planned {
		args, stdout.level = append(slices.Clip(args), map[bool]string{true: "plan", false: "apply"}[r.dryRun]), slog.LevelInfo
	}
	stderr := &logWriter{log: r.log, level: stdout.level}
	args = slices.Concat(args, r.flags)
	if r.Getenv("DROVER_OUTPUT") == "json" {
		return r.Command(ctx, args, r.Stdout, stderr)
	}
	return r.Command(ctx, args, stdout, stderr)
}
