package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"drover/internal/delivery/render"
)

// checkImages fails a target for each image that it may not use, or that does not exist.
func (r *run) checkImages(ctx context.Context, t *render.Target) {
	binding, users := map[string]bool{}, map[string]string{}
	for _, o := range t.Objects {
		checked, others := o.Images()
		for _, image := range slices.Concat(others, checked) {
			binding[image], users[image] = binding[image] || slices.Contains(checked, image), o.Ref()
		}
	}
	var mu sync.Mutex
	var lookups sync.WaitGroup
	for image, user := range users {
		lookups.Go(func() {
			err := r.blocked(t, image)
			if err == nil {
				_, err = r.Source.Image(ctx, t.File, image)
			}
			if err != nil {
				mu.Lock()
				defer mu.Unlock()
				t.Notef(!binding[image], "%s: %v", user, err)
			}
		})
	}
	if lookups.Wait(); len(users) == 0 {
		return
	}
	if warning := r.Source.ImageWarning(ctx, t.File); warning != "" {
		t.Notef(true, "authentication.image: %s", warning)
	}
}

func (r *run) blocked(t *render.Target, image string) error {
	if err := r.Settings.ImageBlocksErr; err != nil {
		return fmt.Errorf("imagePatternsBlockRules cannot be read: %w", err)
	}
	for _, rule := range r.Settings.ImageBlocks {
		applies := true
		for name, value := range rule.Labels {
			label := t.Namespace.Environment.Labels[name]
			applies = applies && label != nil && fmt.Sprint(label) == value
		}
		if i := slices.IndexFunc(rule.Prefixes, func(prefix string) bool { return strings.HasPrefix(image, prefix) }); applies && i >= 0 {
			return fmt.Errorf("image %s is kept from this environment by imagePatternsBlockRules (%s)", image, rule.Prefixes[i])
		}
	}
	return nil
}
