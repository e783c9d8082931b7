// Package job is the daemon's promotions job. It is one task, since a request can span saas files.
package job

import (
	"context"
	"log/slog"
	"sync/atomic"

	"drover/internal/delivery/promotion"
	"drover/internal/runtime/daemon"
)

// Name is the job's name in --jobs and in logs.
const Name = "promotions"

// Job makes the passes.
type Job struct {
	DryRun bool
	Log    *slog.Logger
	// told holds what a dry run has logged. Runs of one task never overlap.
	told   map[string]bool
	latest atomic.Pointer[promotion.Result]
}

// Latest returns the result of the latest pass, or nil. The caller must not change it.
func (j *Job) Latest() *promotion.Result { return j.latest.Load() }

// Begin returns the work of one pass. open gives it the brakes and the time, when it starts.
func (j *Job) Begin(open func(context.Context) *promotion.Pass) daemon.Work {
	return daemon.Work{Tasks: []daemon.Task{{Key: Name, Integrations: []string{promotion.Integration}, Run: func(ctx context.Context) daemon.Outcome {
		pass := open(ctx)
		result, verdict := pass.Run(ctx, !j.DryRun), daemon.OK
		j.log(result)
		j.latest.Store(result)
		if errs := len(result.Problems.Errors()); errs > len(pass.Problems.Errors())+len(pass.Set.AllProblems().Errors()) {
			verdict = daemon.Failed
		} else if errs > 0 {
			verdict = daemon.Invalid
		}
		return daemon.Outcome{Verdicts: map[string]daemon.Verdict{promotion.Integration: verdict}, Problems: result.Problems}
	}}}}
}

func (j *Job) log(result *promotion.Result) {
	told := map[string]bool{}
	for _, s := range result.Actions {
		key := s.Where() + s.Cluster + s.Namespace + s.Text()
		log := j.Log.With("job", Name, "saas_file", s.SaasFile, "cluster", s.Cluster, "namespace", s.Namespace, "change", s.Text())
		told[key] = true
		switch {
		case s.Status == promotion.Done:
			log.Info("promoted")
		case s.Status == promotion.Planned && !j.told[key]:
			log.Info("would promote")
		}
	}
	j.told = told
}
