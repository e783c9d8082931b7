package saas

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"drover/internal/lib/cron"
	"drover/internal/lib/problem"
)

func (v *validator) target(t *Target) {
	f, ns := t.File, t.Namespace
	v.runName(t)
	v.secrets(f, t.SecretParameters)
	v.secrets(f, ns.Environment.SecretParameters)
	v.trigger(t)
	v.slos(t)
	v.parameters(t)
	if t.Promotion != nil {
		v.promotion(t)
	}
	if app := f.App; f.ValidateTargetsInApp && app != nil && ns.App.Name != app.Name && ns.App.Name != ptr.Deref(app.Parent, named{}).Name {
		v.errorf(f, t.Pos, "validateTargetsInApp: namespace %s belongs to app %s, not to %s or its parent", ns.Name, ns.App.Name, app.Name)
	}
}

func (v *validator) runName(t *Target) {
	long := func(t *Target) string { return t.File.Name + "-" + t.Namespace.Environment.Name }
	short := RunName(t.File.Name, t.Namespace.Environment.Name)
	if other := v.runNames[short]; other == nil {
		v.runNames[short] = t
	} else if long(other) != long(t) {
		v.errorf(t.File, t.Pos, "%s and %s (%s) both shorten to the PipelineRun name %s", long(t), long(other), other.Pos.Where(), short)
	}
}

func (v *validator) trigger(t *Target) {
	if t.Upstream != nil && t.Images != nil {
		v.errorf(t.File, t.Pos, "a target cannot have both upstream and images")
	}
	if t.Upstream != nil && t.Pinned() {
		v.errorf(t.File, t.Pos, "upstream needs a branch as ref, not a commit")
	}
	if t.Images != nil && t.Pinned() {
		v.errorf(t.File, t.Pos, "images need a branch as ref, not a commit")
	}
}

func (v *validator) parameters(t *Target) {
	if tag := t.Parameters["IMAGE_TAG"]; tag != nil && tag != "" && strings.HasPrefix(t.Ref, fmt.Sprint(tag)) {
		v.errorf(t.File, t.Pos, "parameter IMAGE_TAG repeats the start of ref; remove it, since it is set from the commit")
	}
	env := t.Namespace.Environment
	if len(env.Parameters) == 0 {
		return
	}
	for name, value := range t.Parameters {
		text, _ := value.(string)
		if strings.Contains(text, "${"+name+"}") {
			v.errorf(t.File, t.Pos, "parameter %s refers to itself", name)
		}
		for envName, envValue := range env.Parameters {
			if part, _ := envValue.(string); strings.Contains(part, ".") && strings.Contains(text, part) {
				v.errorf(t.File, t.Pos, "parameter %s repeats the value of %s in environment %s; %s", name, envName, env.Name, reuseAdvice(name, envName))
			}
		}
	}
}

func reuseAdvice(name, envName string) string {
	if name == envName {
		return "remove it or give it another name"
	}
	return "write ${" + envName + "}"
}

func (v *validator) promotion(t *Target) {
	p := t.Promotion
	if p.Schedule != nil {
		if _, err := cron.Parse(*p.Schedule); err != nil {
			v.errorf(t.File, t.Pos, "promotion.schedule: %v", err)
		}
	}
	if !p.IsAuto() {
		return
	}
	if !t.Pinned() {
		v.errorf(t.File, t.Pos, "promotion.auto needs a whole commit id as ref, not %q", t.Ref)
	}
	if len(p.Subscribe) == 0 {
		v.errorf(t.File, t.Pos, "promotion.auto needs subscribe")
	}
	for _, data := range p.Data {
		if channel := ptr.Deref(data.Channel, ""); !slices.Contains(p.Subscribe, channel) {
			v.errorf(t.File, t.Pos, "promotion_data names the channel %q, which the target does not subscribe to", channel)
		}
	}
}

func (v *validator) channels(set *Set) {
	var targets []*Target
	for _, f := range set.Files {
		targets = append(targets, f.Targets...)
	}
	publishers := v.publishers(targets)
	for _, t := range targets {
		for _, channel := range ptr.Deref(t.Promotion, Promotion{}).Subscribe {
			if len(publishers[channel]) == 0 {
				v.errorf(t.File, t.Pos, "no target publishes the channel %q%s", channel, problem.Hint(channel, slices.Sorted(maps.Keys(publishers))))
			}
			for _, p := range publishers[channel] {
				if p.Template.URL != t.Template.URL {
					v.errorf(t.File, t.Pos, "the channel %q is published from another repository, %s, at %s", channel, p.Template.URL, p.Pos.Where())
				}
			}
		}
	}
}

// publishers returns the targets by the channels they publish, and reports a uid that does so twice.
func (v *validator) publishers(targets []*Target) map[string][]*Target {
	publishers, seen := map[string][]*Target{}, map[[2]string]*Target{}
	for _, t := range targets {
		for _, channel := range ptr.Deref(t.Promotion, Promotion{}).Publish {
			id := [2]string{channel, t.UID(false)}
			if other := seen[id]; other != nil {
				v.errorf(t.File, t.Pos, "the channel %q is already published under the same names at %s", channel, other.Pos.Where())
			}
			seen[id], publishers[channel] = t, append(publishers[channel], t)
		}
	}
	return publishers
}
