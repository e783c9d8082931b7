package service

import (
	"context"

	"drover/internal/announce"
	"drover/internal/announce/plan"
	"drover/internal/announce/writeback"
	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/runtime/daemon"
)

func (s *Service) announcementsJob() job {
	announcements := jobs.NewAnnouncements(s.workspace, s.config.Announcements)
	passes := &announce.Job{DryRun: s.config.DryRun, Log: s.log}
	s.schemas = append(s.schemas, announce.Schemas()...)
	return job{
		Name: announce.Name, Integrations: []string{plan.Integration},
		Begin: func(_ context.Context, d workspace.Data) (daemon.Work, error) {
			open, err := announcements.Prepare(d, s.store())
			if err != nil {
				return daemon.Work{}, s.stopIfFatal(err)
			}
			return passes.Begin(open), nil
		},
	}
}

func (s *Service) writeBackJob() job {
	writeBack := jobs.NewWriteBack(s.workspace, s.config.WriteBack)
	passes := &writeback.Job{DryRun: s.config.DryRun, Log: s.log}
	s.schemas = append(s.schemas, writeback.Schemas()...)
	return job{
		Name: writeback.Name, Integrations: []string{writeback.Integration},
		Begin: func(_ context.Context, d workspace.Data) (daemon.Work, error) {
			pass, err := writeBack.Prepare(d, s.store())
			if err != nil {
				return daemon.Work{}, s.stopIfFatal(err)
			}
			return passes.Begin(pass), nil
		},
	}
}
