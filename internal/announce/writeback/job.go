package writeback

import (
	"context"
	"log/slog"

	"drover/internal/data/datarepo"
	"drover/internal/runtime/daemon"
)

const (
	// Name is the job's name in --jobs and in logs.
	Name = "write-back"
	// Integration is its name in metrics. It is not Reference, which may be running beside it.
	Integration = "version-write-back"
)

// Job makes the daemon's passes. It is one task, since one request covers all clusters.
type Job struct {
	DryRun bool
	Log    *slog.Logger
	// told holds what a dry run has logged. Runs of one task never overlap.
	told map[Action]bool
	// skipped holds the clusters that the last pass skipped, so that each is logged once.
	skipped map[Skipped]bool
}

// Begin returns the work of one pass.
func (j *Job) Begin(pass *Pass) daemon.Work {
	return daemon.Work{Tasks: []daemon.Task{{Key: Name, Integrations: []string{Integration}, Run: func(ctx context.Context) daemon.Outcome {
		result, verdict := pass.Run(ctx, !j.DryRun), daemon.OK
		j.log(result)
		j.logSkipped(result.Skipped)
		if result.failed {
			verdict = daemon.Failed
		} else if result.Problems.Failed() {
			verdict = daemon.Invalid
		}
		return daemon.Outcome{Verdicts: map[string]daemon.Verdict{Integration: verdict}, Problems: result.Problems}
	}}}}
}

func (j *Job) log(result *Result) {
	told := map[Action]bool{}
	for _, a := range result.Actions {
		log := j.Log.With("job", Name, "cluster", a.Cluster, "from", a.From, "to", a.To)
		told[a] = true
		switch {
		case a.Outcome == Done:
			log.Info("wrote the version back", "change", result.Change.State, "url", result.Change.URL)
		case a.Outcome == Planned && !j.told[a]:
			log.Info("would write the version back")
		}
	}
	j.told = told
	if result.Change != nil && result.Change.State == datarepo.Closed {
		j.Log.Info("closed the request, which is no longer needed", "job", Name, "url", result.Change.URL)
	}
}

func (j *Job) logSkipped(now []Skipped) {
	skipped := map[Skipped]bool{}
	for _, s := range now {
		skipped[s] = true
		if !j.skipped[s] {
			j.Log.Info("no version is written back", "job", Name, "cluster", s.Cluster, "reason", s.Reason)
		}
	}
	j.skipped = skipped
}
