package announce

import (
	"context"
	"log/slog"

	"drover/internal/announce/plan"
	"drover/internal/runtime/daemon"
)

// Name is the job's name in --jobs and in logs.
const Name = "announcements"

// Job makes the daemon's passes.
type Job struct {
	DryRun bool
	Log    *slog.Logger
	// told holds the keys that a dry run has logged. Runs of one task never overlap.
	told map[string]bool
}

// Begin returns the work of one pass. open gives it the time, when it starts.
func (j *Job) Begin(open func() *Pass) daemon.Work {
	return daemon.Work{Tasks: []daemon.Task{{Key: Name, Integrations: []string{plan.Integration}, Run: func(ctx context.Context) daemon.Outcome {
		result, verdict := open().Run(ctx, !j.DryRun), daemon.OK
		j.log(result)
		if result.failed {
			verdict = daemon.Failed
		} else if result.Problems.Failed() {
			verdict = daemon.Invalid
		}
		return daemon.Outcome{Verdicts: map[string]daemon.Verdict{plan.Integration: verdict}, Problems: result.Problems}
	}}}}
}

func (j *Job) log(result *Result) {
	told := map[string]bool{}
	for _, a := range result.Actions {
		log := j.Log.With("job", Name, "cluster", a.Cluster, "kind", a.Kind, "version", a.Version)
		told[a.Key] = true
		switch {
		case a.Outcome == Posted:
			log.Info("announced")
		case a.Outcome == Planned && !j.told[a.Key]:
			log.Info("would announce")
		}
	}
	j.told = told
}
