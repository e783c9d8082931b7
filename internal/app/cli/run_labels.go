package cli

import (
	"context"

	"drover/internal/labels"
	labelsjob "drover/internal/labels/job"
	"drover/internal/runtime/daemon"
)

func (s *service) labelsJob() daemon.Job[data] {
	o := s.options
	engine := &labels.Engine{Clients: s.app.clients(&o.fleet.clients), Options: o.labels, Now: s.app.Now}
	scope := o.fleet.scope
	engine.Options.Env, engine.Options.OrgIDs, engine.Options.ExcludeOrgIDs = scope.Env, scope.OrgIDs, scope.ExcludeOrgIDs
	job := labelsjob.New(labelsjob.Config{Engine: engine, DryRun: o.dryRun, Log: s.log})
	s.metrics.MustRegister(job)
	s.schemas = append(s.schemas, labels.Schemas()...)
	return daemon.Job[data]{
		Name: labelsjob.Name, Integrations: job.Integrations(),
		Begin: func(ctx context.Context, d data) (daemon.Work, error) {
			input, err := s.app.labelsInput(ctx, &o.repo, d, s.store)
			if err != nil {
				return daemon.Work{}, s.stopOnUsage(err)
			}
			return job.Begin(input), nil
		},
	}
}
