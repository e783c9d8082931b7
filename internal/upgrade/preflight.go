package upgrade

import (
	"context"

	"drover/internal/upgrade/plan"
)

// notePreflights keeps what the pre-flight checks among the needs have found, so that status can say later why a slot went by.
func (r *rolloutPass) notePreflights(ctx context.Context, needs []plan.Need) {
	now, unsaved := r.pass.now(), false
	for _, n := range needs {
		if n.Topic != plan.NeedPreflight {
			continue
		}
		events, changed := n.TakePreflight(now)
		for _, e := range events {
			r.tell(e, now)
		}
		unsaved = unsaved || changed
	}
	if !unsaved || !r.pass.apply {
		return
	}
	if err := r.record(ctx); err != nil {
		r.note(r.org.org.Problem("%v", err))
	}
}
