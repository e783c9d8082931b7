package deploy

import (
	"context"
	"maps"
	"slices"

	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/manifest"
)

// prepareInTurn is prepare for a deploy. That step holds three copies of every object, so few
// deploys take it at once, and each keeps only what the later steps read.
func (r *run) prepareInTurn(ctx context.Context) bool {
	if r.Preparing != nil {
		select {
		case r.Preparing <- struct{}{}:
			defer func() { <-r.Preparing }()
		case <-ctx.Done():
			r.fail(ctx.Err())
			return false
		}
	}
	open := r.prepare(ctx)
	r.shedSnapshot()
	r.shedSettled()
	return open
}

// strip leaves an object nothing but its kind and name.
func strip(o manifest.Object) {
	maps.DeleteFunc(o, func(key string, _ any) bool { return key != "apiVersion" && key != "kind" && key != "metadata" })
	metadata, _ := o["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(key string, _ any) bool { return key != "name" })
}

// shedSnapshot keeps the names of the rendered objects, and the Secrets, whose values must be hidden in logs.
func (r *run) shedSnapshot() {
	for _, t := range r.targets {
		for _, o := range t.Objects {
			// The scanners' inputs list the images.
			if !o.Is("Secret") && r.Artifacts.Dir == "" {
				strip(o)
			}
		}
	}
	for _, c := range r.clusters {
		for _, p := range c.places {
			p.Changes = nil
			p.Live = slices.DeleteFunc(p.Live, func(o manifest.Object) bool { return !o.Is("Secret") })
		}
	}
}

// shedSettled lets go of the objects that are as wanted and have rolled out.
func (r *run) shedSettled() {
	for _, a := range r.steps {
		// A Job's logs may be saved, and a CRD is looked up by what it defines.
		if a.live == nil || a.Status == Failed || a.live.RunsOnce() || plan.Stage(a.live) == 0 {
			continue
		}
		if waiting, err := a.live.Progress(); waiting == "" && err == nil {
			a.live, a.change.Live = nil, nil
			strip(a.change.Object)
		}
	}
}
