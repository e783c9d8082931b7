package saas

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"drover/internal/client/gitrepo"
	"drover/internal/client/registry"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/problem"
)

// AllowsImage reports whether an image starts with one of the file's imagePatterns.
func (f *File) AllowsImage(image string) bool {
	return slices.ContainsFunc(f.ImagePatterns, func(prefix string) bool { return strings.HasPrefix(image, prefix) })
}

// usableFile finds what a trigger or a deploy of any target would refuse before it asks a server.
func (v *validator) usableFile(f *File) {
	for key, s := range map[string]*Secret{"code": f.Authentication.Code, "image": f.Authentication.Image} {
		if s == nil || s.Path == "" {
			continue
		}
		if err := s.Ref().CheckWhole(); err != nil {
			v.errorf(f, f.Pos, "authentication.%s: %v", key, err)
		}
	}
	if code := f.Authentication.Code; code != nil && code.Field == "" {
		v.errorf(f, f.Pos, "authentication.code: needs a field")
	}
	if s := f.Slack; s != nil {
		if outputs := []string{"publish", "events"}; s.Output != "" && !slices.Contains(outputs, s.Output) {
			v.errorf(f, f.Pos, "slack.output: %q is unknown%s", s.Output, problem.Hint(s.Output, outputs))
		}
		if s.Workspace.Path == "" || s.Channel == "" {
			v.errorf(f, f.Pos, "slack: needs a workspace and a channel")
		}
	}
	for _, t := range f.Templates {
		if err := gitrepo.CheckURL(t.URL); t.URL != "" && err != nil {
			v.errorf(f, t.Pos, "url: %v", err)
		}
	}
	if p := f.Provider; p != nil && p.Provider == tekton && p.Namespace.complete() {
		if err := p.Namespace.Cluster.CheckAccess(false); err != nil {
			v.problems = append(v.problems, problem.Warn(f.Pos, f.subject(), "no PipelineRun can be created: %v", err))
		}
	}
}

// usableTarget finds the same for one target.
func (v *validator) usableTarget(t *Target) {
	if days := ptr.Deref(ptr.Deref(t.Promotion, Promotion{}).SoakDays, 0); days < 0 {
		v.errorf(t.File, t.Pos, "promotion.soakDays: %d is negative", days)
	}
	if t.Disable {
		return
	}
	if _, err := t.ConfigJSON(); err != nil {
		v.errorf(t.File, t.Pos, "%v", err)
	}
	for _, repository := range t.Repositories() {
		v.repository(t, repository)
	}
	cluster := t.Namespace.Cluster
	if cluster.Disabled(manifest.Integration) {
		return
	}
	if t.File.ClusterAdmin && cluster.AdminToken == nil {
		v.errorf(t.File, t.Pos, "clusterAdmin: there is no clusterAdminAutomationToken in %s", cluster.Pos.File)
	} else if err := cluster.CheckAccess(t.File.ClusterAdmin); err != nil {
		// Only a warning, since a webhook may hand the deploy to another program.
		v.problems = append(v.problems, problem.Warn(t.Pos, t.File.subject(), "drover cannot deploy this target: %v", err))
	}
	needsChannel := t.File.UseChannelInImageTag && t.Template.Provider == OpenShiftTemplate && !t.Delete
	if needsChannel && !t.gives("IMAGE_TAG") && !t.gives("CHANNEL") {
		v.errorf(t.File, t.Pos, "use_channel_in_image_tag needs the parameter CHANNEL; a template's default does not serve")
	}
}

func (v *validator) repository(t *Target, repository string) {
	if err := registry.CheckRepository(repository); err != nil {
		v.errorf(t.File, t.Pos, "images: %v", err)
	}
	// A pattern may go on into the tag, which is not known yet.
	intoTag := func(pattern string) bool { return strings.HasPrefix(pattern, repository+":") }
	if !t.File.AllowsImage(repository) && !slices.ContainsFunc(t.File.ImagePatterns, intoTag) {
		v.errorf(t.File, t.Pos, "images: %s starts with none of imagePatterns", repository)
	}
}

// gives reports whether a parameter has a value once all levels are merged.
func (t *Target) gives(name string) bool {
	merged := map[string]any{}
	for _, level := range []Values{t.Namespace.Environment.Values, t.File.Values, t.Template.Values, t.Values} {
		maps.Copy(merged, level.Parameters)
		for _, p := range level.SecretParameters {
			merged[p.Name] = p.Secret
		}
	}
	return merged[name] != nil && merged[name] != ""
}
