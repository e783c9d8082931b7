package deploy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
	"drover/internal/lib/pyjson"
)

// version is what one side of a change says about a unit.
type version struct {
	unit Unit
	// configs are the documents that the config trigger compares, by key. rest is all else that a deploy depends on, by name.
	configs, rest map[string]string
	namespaces    map[string]bool
}

func versionsOf(set *saas.Set) map[[2]string]*version {
	all := map[[2]string]*version{}
	for _, f := range set.Files {
		for _, t := range f.Targets {
			name := [2]string{f.Name, t.Environment()}
			if all[name] == nil {
				all[name] = &version{Unit{f, t.Environment()}, map[string]string{}, map[string]string{}, map[string]bool{}}
			}
			all[name].add(t)
		}
	}
	return all
}

func (v *version) add(t *saas.Target) {
	v.namespaces[t.Namespace.Cluster.Name+"/"+t.Namespace.Name] = true
	if t.Disable {
		return
	}
	config, err := t.ConfigJSON()
	v.configs[t.ConfigKey()] = fmt.Sprint(string(config), err)
	f, env := t.File, t.Namespace.Environment
	var secrets []any
	for _, p := range env.SecretParameters {
		secrets = append(secrets, p.Name, p.Secret)
	}
	for name, value := range map[string]any{
		"the environment's parameters": []any{env.Parameters, secrets},
		"provider or hash_length":      []any{t.Template.Provider, t.HashLength()},
		"the file's settings":          []any{f.ImagePatterns, f.Authentication, f.ClusterAdmin, f.Takeover, f.Compare, f.ValidatePlannedData, f.UseChannelInImageTag},
		"the targets":                  v.configs[t.ConfigKey()],
	} {
		text, _ := pyjson.Marshal(value)
		v.rest[name] += string(text)
	}
}

// Changed plans each unit that differs from an earlier version of the data.
func (e *Engine) Changed(ctx context.Context, before *saas.Set) *Result {
	old, now := versionsOf(before), versionsOf(e.Set)
	names := slices.SortedFunc(maps.Keys(now), func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	var outcomes []*Outcome
	for _, name := range names {
		is, was := now[name], cmp.Or(old[name], &version{})
		if is.unit.File.Problems.Failed() || old[name] != nil && maps.Equal(is.rest, was.rest) && maps.Equal(is.namespaces, was.namespaces) {
			continue
		}
		o := e.Plan(ctx, is.unit)
		o.explain(was, is)
		outcomes = append(outcomes, o)
	}
	for _, name := range slices.SortedFunc(maps.Keys(old), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		if now[name] == nil && !slices.ContainsFunc(e.Set.Files, func(f *saas.File) bool { return f.Name == name[0] && f.Problems.Failed() }) {
			o := &Outcome{SaasFile: name[0], Env: name[1], Targets: []Target{}}
			o.explain(old[name], &version{})
			outcomes = append(outcomes, o)
		}
	}
	return Gather(false, newProblems(before, e.Set), outcomes...)
}

func (o *Outcome) explain(was, is *version) {
	follows := false
	for key, config := range is.configs {
		follows = follows || was.configs[key] != config
	}
	o.Follows = &follows
	if !follows {
		note := "no deploy will follow"
		for _, name := range slices.Sorted(maps.Keys(is.rest)) {
			if is.rest[name] != was.rest[name] {
				note += "; no trigger sees this change to " + name
			}
		}
		o.Notes = append(o.Notes, note)
	}
	for _, namespace := range slices.Sorted(maps.Keys(was.namespaces)) {
		if !is.namespaces[namespace] {
			o.Notes = append(o.Notes, "the objects in "+namespace+" stay behind; to remove them, deploy its target with delete: true first")
		}
	}
}

// newProblems returns the errors that a change brings. Those that were there before are not its fault.
func newProblems(before, after *saas.Set) problem.List {
	known := map[[2]string]int{}
	for _, p := range before.AllProblems() {
		known[[2]string{p.Subject, p.Message}]++
	}
	return slices.DeleteFunc(after.AllProblems().Errors(), func(p problem.Problem) bool {
		known[[2]string{p.Subject, p.Message}]--
		return known[[2]string{p.Subject, p.Message}] >= 0
	})
}
