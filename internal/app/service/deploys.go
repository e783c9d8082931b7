package service

import (
	"context"
	"runtime/debug"
	"slices"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	deployjob "drover/internal/delivery/deploy/job"
	"drover/internal/delivery/trigger"
	triggerjob "drover/internal/delivery/trigger/job"
	"drover/internal/runtime/daemon"
)

// deploysGCPercent halves the room that Go leaves for garbage, since a burst of deploys sets the peak of the whole process.
const deploysGCPercent = 50

func (s *Service) deploysJob() job {
	cfg := s.config
	if !slices.Contains(cfg.Jobs, triggerjob.Name) {
		s.log.Info("without the triggers job, only the deploys that triggers with --queue leave in the state are run")
	}
	if s.workspace.Host.Getenv("GOGC") == "" {
		debug.SetGCPercent(deploysGCPercent)
	}
	wired := jobs.NewDeploys(s.workspace.Host, cfg.Deploys, s.log)
	scope := cfg.Triggers.Scope
	scope.Shard = cfg.Shard
	s.deploys = deployjob.New(deployjob.Config{
		Store: s.store, Scope: scope, AtOnce: cfg.Deploys.AtOnce, DryRun: cfg.DryRun, Now: s.workspace.Host.Now, Log: s.log,
		Load: func(ctx context.Context) (*deployjob.Data, error) {
			ctx, cancel := context.WithTimeout(ctx, cfg.Timeout)
			defer cancel()
			d, err := s.workspace.Load(ctx, s.schemas)
			if err != nil {
				return nil, err
			}
			return wired.Data(d, s.store())
		},
	})
	s.metrics.MustRegister(s.deploys)
	s.schemas = append(s.schemas, trigger.Schemas()...)
	return job{
		Name: deployjob.Name, Integrations: s.deploys.Integrations(),
		Begin: func(_ context.Context, d workspace.Data) (daemon.Work, error) {
			return s.deploys.Begin(), s.stopIfFatal(wired.Check(d))
		},
	}
}

// awaitDeploys reports whether all that were run have succeeded.
func (s *Service) awaitDeploys() (clean bool) {
	return s.deploys == nil || s.deploys.Wait()
}
