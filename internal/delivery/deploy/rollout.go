package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"drover/internal/client/kube"
	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/timetext"
)

// awaitRollout judges every wanted object, unchanged ones too: a broken deploy must fail again when it is repeated.
func (r *run) awaitRollout(ctx context.Context) {
	pending := slices.DeleteFunc(slices.Clone(r.steps), func(a *Action) bool { return a.Kind == plan.Delete || a.live == nil })
	first, failed, told := true, false, ""
	err := r.poll(ctx, time.Now().Add(r.Timeout), func() bool {
		if !first {
			r.refresh(ctx, pending)
		}
		first, pending = false, slices.DeleteFunc(pending, func(a *Action) bool {
			err := a.judge()
			if err != nil {
				failed = true
				r.failAction(a, "its rollout failed: %v%s", err, r.diagnose(ctx, a))
			}
			return err != nil || a.waiting == ""
		})
		if len(pending) > 0 && !failed {
			if text := fmt.Sprintf("Waiting for %d to roll out; %s: %s", len(pending), pending[0].Object, pending[0].waiting); text != told {
				told = text
				r.Progress("%s", r.Renderer.Mask.Text(text))
			}
		}
		return len(pending) == 0 || failed
	})
	for _, a := range pending {
		if errors.Is(err, errTimedOut) {
			r.failAction(a, "it has not rolled out within %s: %s%s", timetext.Span(r.Timeout), a.waiting, r.diagnose(ctx, a))
		} else if err != nil {
			r.failAction(a, "the wait for its rollout was interrupted: %s", a.waiting)
		}
	}
}

func (a *Action) judge() (err error) {
	switch {
	case a.unread != nil:
		a.waiting = a.unread.Error()
	case a.live == nil:
		return errors.New("it is gone")
	case a.waiting != "" && a.live.Annotation(manifest.SumKey) != a.change.Annotation(manifest.SumKey):
		// Its status now speaks of something else.
		return errors.New("another deploy has replaced it")
	default:
		a.waiting, err = a.live.Progress()
	}
	return err
}

// refresh reads each kind of each namespace once.
func (r *run) refresh(ctx context.Context, pending []*Action) {
	type source struct {
		place    *place
		resource kube.Resource
	}
	var sources []source
	waiting := map[source][]*Action{}
	for _, a := range pending {
		s := source{a.place, a.resource}
		waiting[s] = append(waiting[s], a)
		if len(waiting[s]) == 1 {
			sources = append(sources, s)
		}
	}
	each(r, sources, func(s source) {
		objects, err := r.list(ctx, s.place.cluster, s.resource, s.place.Name)
		byName := map[string]manifest.Object{}
		for _, o := range objects {
			byName[o.Name()] = o
		}
		for _, a := range waiting[s] {
			a.live, a.unread = byName[a.change.Name()], cmp.Or(ctx.Err(), err)
		}
	})
}
