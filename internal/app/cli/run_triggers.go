package cli

import (
	"context"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/delivery/trigger"
	triggerjob "drover/internal/delivery/trigger/job"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/runtime/daemon"
)

func (s *service) triggersJob() daemon.Job[data] {
	o := s.options
	engine := &trigger.Engine{Scope: o.triggers.scope, Now: s.app.Now}
	engine.Scope.Shard = o.shard
	if o.once {
		engine.LockWait = defaultLockWait
	}
	manifests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "qontract_reconcile_registry_get_manifest_total", Help: "Image manifests asked of a registry.",
		ConstLabels: prometheus.Labels{
			"integration": plan.Images.Integration(), "shard": strconv.Itoa(o.shard.Count), "shard_id": strconv.Itoa(o.shard.ID),
		},
	}, []string{"registry"})
	s.metrics.MustRegister(manifests)
	o.outside.Clients.OnManifest = func(host string) { manifests.WithLabelValues(daemon.LabelValue(host)).Inc() }

	triggers := triggerjob.New(triggerjob.Config{Engine: engine, DryRun: o.dryRun, Log: s.log})
	s.shown.Triggers = triggers.Latest
	s.schemas = append(s.schemas, trigger.Schemas()...)
	return daemon.Job[data]{
		Name: triggerjob.Name, Integrations: triggers.Integrations(),
		Begin: func(ctx context.Context, d data) (daemon.Work, error) {
			// Set once only: the tasks of earlier passes are reading it.
			if engine.Store == nil {
				engine.Store = s.store
			}
			input, err := triggerInput(o.outside, d)
			if err != nil {
				return daemon.Work{}, s.stopOnUsage(err)
			}
			return triggers.Begin(ctx, input)
		},
	}
}
