package deploy

import (
	"context"
	"slices"

	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/record"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
)

// newRecord covers every target of the unit, also where the deploy stopped before it rendered them.
func (r *run) newRecord() *record.Deploy {
	commits := map[*saas.Target]string{}
	for _, t := range r.targets {
		commits[t.Target] = t.Commit
	}
	d := &record.Deploy{Store: r.Records.Store, Why: r.Renderer.Mask.Text(r.Context)}
	for _, t := range r.File.Targets {
		if t.Environment() == r.Environment && !skipped(t) && !t.Shadowed {
			d.Targets = append(d.Targets, record.Target{Target: t, Commit: commits[t]})
		}
	}
	return d
}

func (r *run) recordStart(ctx context.Context) {
	r.recorded = r.newRecord()
	// The wait for a namespace and that for the rollout have a timeout each.
	deadline := r.Now().Add(2*r.Timeout + lockTTL)
	r.warnUnrecorded(r.recorded.Start(ctx, r.Now(), deadline))
}

func (r *run) recordEnd(ctx context.Context) {
	if r.recorded == nil {
		r.recorded = r.newRecord()
	}
	var cause string
	if errs := r.finish().Problems.Errors(); len(errs) > 0 {
		cause = errs[:min(len(errs), mostCauses)].Text()
	}
	r.warnUnrecorded(r.recorded.End(ctx, r.Now(), cause, r.reached))
}

// reached reports whether a failed deploy left a target's objects, or some of them, on its cluster.
func (r *run) reached(target *saas.Target) bool {
	var refs []string
	for _, t := range r.targets {
		if t.Target == target && !t.Problems.Failed() {
			for _, o := range t.Objects {
				refs = append(refs, r.Renderer.Mask.Text(o.Ref()))
			}
		}
	}
	var unchanged, unwritten bool
	for _, a := range r.steps {
		switch {
		case !a.concerns(target) || !slices.Contains(refs, a.Object):
		case a.Kind == plan.Unchanged:
			unchanged = true
		case a.Status == Done:
			return true
		default:
			unwritten = true
		}
	}
	return unchanged && !unwritten
}

// warnUnrecorded is no error: a fix must go out even if its record cannot be kept.
func (r *run) warnUnrecorded(err error) {
	if err != nil {
		r.Problems = append(r.Problems, problem.Warn(r.File.Pos, "saas file "+r.File.Name, "the deploy is not recorded, so its status may be out of date: %v", err))
	}
}
