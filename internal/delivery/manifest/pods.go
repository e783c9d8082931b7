package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Restartable reports whether a change to its pod template restarts its pods.
func (o Object) Restartable() bool {
	return slices.Contains([]string{"Deployment", "DeploymentConfig", "StatefulSet", "DaemonSet"}, o.Kind())
}

// Images returns those that must pass the check, and those that qontract-reconcile never looked at.
func (o Object) Images() (checked, others []string) {
	images := func(holders ...any) (found []string) {
		for _, holder := range holders {
			if image := textAt(holder, "image"); strings.TrimSpace(image) != "" {
				found = append(found, image)
			}
		}
		return found
	}
	spec := Get(o, "spec")
	pod, cron := Get(spec, "template", "spec"), Get(spec, "jobTemplate", "spec", "template", "spec")
	holders := slices.Concat(listAt(pod, "containers"), listAt(pod, "initContainers"), listAt(cron, "containers"), []any{spec})
	for _, part := range slices.Concat(listAt(spec, "deployments"), listAt(spec, "jobs")) {
		holders = append(holders, Get(part, "podSpec"))
	}
	return images(holders...), images(slices.Concat(listAt(cron, "initContainers"), listAt(spec, "containers"), listAt(spec, "initContainers"))...)
}

// Use is a pod template's need for a Secret or ConfigMap.
type Use struct {
	Kind, Name string
	Keys       []string
	Optional   bool
}

// Uses returns what its pod template takes from Secrets and ConfigMaps.
func (o Object) Uses() (uses []Use) {
	add := func(kind string, ref any, nameKey string) {
		use := Use{Kind: kind, Name: textAt(ref, nameKey), Optional: Get(ref, "optional") == true}
		for _, item := range append(listAt(ref, "items"), ref) {
			if key := textAt(item, "key"); key != "" {
				use.Keys = append(use.Keys, key)
			}
		}
		if use.Name != "" {
			uses = append(uses, use)
		}
	}
	pod := Get(o, "spec", "template", "spec")
	for _, volume := range listAt(pod, "volumes") {
		add("Secret", Get(volume, "secret"), "secretName")
		add("ConfigMap", Get(volume, "configMap"), "name")
	}
	for _, container := range slices.Concat(listAt(pod, "containers"), listAt(pod, "initContainers")) {
		for _, from := range listAt(container, "envFrom") {
			add("Secret", Get(from, "secretRef"), "name")
			add("ConfigMap", Get(from, "configMapRef"), "name")
		}
		for _, env := range listAt(container, "env") {
			add("Secret", Get(env, "valueFrom", "secretKeyRef"), "name")
			add("ConfigMap", Get(env, "valueFrom", "configMapKeyRef"), "name")
		}
	}
	return uses
}

// Mounts reports whether its pod template uses a Secret or ConfigMap.
func (o Object) Mounts(data Object) bool {
	return slices.ContainsFunc(o.Uses(), func(u Use) bool { return data.Is(u.Kind) && u.Name == data.Name() })
}

var (
	dnsLabel     = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	dnsSubdomain = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
)

// CheckNames says what is wrong with its name, or those of its containers.
func (o Object) CheckNames() error {
	const longest = 253
	name := o.Name()
	free := slices.Contains([]string{"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}, o.Kind())
	if name == "" || !free && (len(name) > longest || !dnsSubdomain.MatchString(name)) {
		return fmt.Errorf("the name %q of a %s is no DNS subdomain", name, o.Kind())
	}
	for _, container := range listAt(o, "spec", "template", "spec", "containers") {
		if name := textAt(container, "name"); !dnsLabel.MatchString(name) {
			return fmt.Errorf("%s: the container name %q is no DNS label", o.Ref(), name)
		}
	}
	return nil
}

// LinkRules gives each annotated alert of a PrometheusRule the address of its source.
func (o Object) LinkRules(address string) {
	if o.Kind() != "PrometheusRule" {
		return
	}
	for _, group := range listAt(o, "spec", "groups") {
		for _, rule := range listAt(group, "rules") {
			if annotations := mapAt(rule, "annotations"); len(annotations) > 0 {
				annotations["html_url"] = address
			}
		}
	}
}
