package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"drover/internal/delivery/render"
	"drover/internal/lib/parallel"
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
	if len(users) == 0 {
		return
	}
	// The source bounds the requests in flight.
	images, errs := slices.Sorted(maps.Keys(users)), make([]error, len(users))
	parallel.Each(len(images), images, func(i int, image string) {
		errs[i] = r.blocked(t, image)
		if errs[i] == nil {
			_, errs[i] = r.Source.Image(ctx, t.File, image)
		}
	})
	for i, image := range images {
		if errs[i] != nil {
			t.Notef(!binding[image], "%s: %v", users[image], errs[i])
		}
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
