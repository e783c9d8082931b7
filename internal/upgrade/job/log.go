package job

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// logSteps logs every write. A dry run plans the same ones again and again, so it logs only those that are new.
func logSteps(log *slog.Logger, before, now *upgrade.OrgResult) {
	planned := map[string]bool{}
	if before != nil {
		for _, r := range before.Rollouts {
			for _, step := range r.Steps {
				planned[plannedKey(r.ID, step)] = true
			}
		}
	}
	for _, r := range now.Rollouts {
		for _, step := range r.Steps {
			message, level := "write", slog.LevelInfo
			switch step.Outcome {
			case upgrade.Planned:
				if planned[plannedKey(r.ID, step)] {
					continue
				}
				message = "would write"
			case upgrade.Failed, upgrade.Unconfirmed:
				level = slog.LevelError
			}
			log.LogAttrs(context.Background(), level, message, stepAttrs(r.ID, step)...)
		}
	}
}

// logEvents logs how upgrades began and ended. drover's own writes are logged as steps.
func logEvents(log *slog.Logger, result *upgrade.OrgResult) {
	levels := map[journal.Kind]slog.Level{
		journal.Started: slog.LevelInfo, journal.Finished: slog.LevelInfo, journal.Cancelled: slog.LevelInfo,
		journal.Failed: slog.LevelWarn, journal.Stuck: slog.LevelWarn, journal.Halted: slog.LevelWarn,
		journal.ApprovalWanted: slog.LevelInfo, journal.CheckFailed: slog.LevelWarn,
	}
	for _, r := range result.Rollouts {
		for _, e := range r.Events {
			if level, logged := levels[e.Kind]; logged {
				log.Log(context.Background(), level, "event", "kind", e.Kind, "ocm_env", e.Env, "org_id", e.OrgID, "cluster", e.Cluster, "detail", e.Detail())
			}
		}
	}
}

// plannedKey leaves out the slot, which moves on for as long as nobody books it.
func plannedKey(id plan.ID, step upgrade.Step) string {
	step.At = time.Time{}
	return fmt.Sprint(stepAttrs(id, step))
}

func stepAttrs(id plan.ID, step upgrade.Step) []slog.Attr {
	attrs := []slog.Attr{
		slog.String("action", string(step.Kind)), slog.String("outcome", string(step.Outcome)),
		slog.String("ocm_env", id.Env), slog.String("org_id", id.OrgID), slog.String("rollout", string(id.Kind)),
		slog.String("cluster", step.Member.Name), slog.String("cluster_id", step.Member.ID),
		slog.String("addon", id.Addon), slog.String("pool", step.Pool),
		slog.String("from", step.From.String()), slog.String("version", step.Version.String()),
		slog.String("gate", step.Gate), slog.String("channel", step.Channel), slog.String("detail", step.Detail),
		slog.String("cause", string(step.Cause)),
	}
	if !step.At.IsZero() {
		attrs = append(attrs, slog.Time("at", step.At))
	}
	return slices.DeleteFunc(attrs, func(a slog.Attr) bool { return a.Value.String() == "" })
}
