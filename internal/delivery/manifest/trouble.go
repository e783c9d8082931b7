package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// PodSelector returns the label selector of a workload's pods, or "" if it has none.
func (o Object) PodSelector() string {
	labels := mapAt(o, "spec", "selector", "matchLabels")
	if o.Kind() == "DeploymentConfig" {
		labels = mapAt(o, "spec", "selector")
	}
	var terms []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		terms = append(terms, name+"="+textAt(labels, name))
	}
	for _, term := range listAt(o, "spec", "selector", "matchExpressions") {
		var values []string
		for _, value := range listAt(term, "values") {
			values = append(values, fmt.Sprint(value))
		}
		switch key, operator := textAt(term, "key"), textAt(term, "operator"); operator {
		case "Exists":
			terms = append(terms, key)
		case "DoesNotExist":
			terms = append(terms, "!"+key)
		default:
			terms = append(terms, fmt.Sprintf("%s %s (%s)", key, strings.ToLower(operator), strings.Join(values, ",")))
		}
	}
	return strings.Join(terms, ",")
}

// Containers returns the names of a pod's containers, in the order in which they start.
func (o Object) Containers() (names []string) {
	for _, container := range slices.Concat(listAt(o, "spec", "initContainers"), listAt(o, "spec", "containers")) {
		names = append(names, textAt(container, "name"))
	}
	return names
}

// Trouble says why a pod does not do its work, and which container is at fault, if one is. The reason is empty for a sound pod.
func (o Object) Trouble() (reason, container string) {
	status := Get(o, "status")
	for _, c := range slices.Concat(listAt(status, "initContainerStatuses"), listAt(status, "containerStatuses")) {
		if why := containerTrouble(c); why != "" {
			return fmt.Sprintf("container %s: %s", textAt(c, "name"), why), textAt(c, "name")
		}
	}
	if textAt(status, "phase") == "Succeeded" {
		return "", ""
	}
	if why := explained(status); why != "" {
		return why, ""
	}
	for _, kind := range []string{"PodScheduled", "Initialized", "Ready"} {
		if c := o.condition(kind, func(c any) bool { return textAt(c, "status") == "False" }); c != nil {
			return cmp.Or(explained(c), "it is not "+kind), ""
		}
	}
	if phase := textAt(status, "phase"); phase != "Running" {
		return "it is " + phase, ""
	}
	return "", ""
}

func containerTrouble(status any) string {
	waiting := Get(status, "state", "waiting")
	if waiting == nil || textAt(waiting, "reason") == "PodInitializing" {
		return crash(Get(status, "state", "terminated"))
	}
	if last := crash(Get(status, "lastState", "terminated")); last != "" {
		return textAt(waiting, "reason") + " after " + last
	}
	return explained(waiting)
}

func crash(ended any) string {
	if code := intAt(ended, "exitCode"); code != 0 {
		return fmt.Sprintf("%s, exit code %d", cmp.Or(textAt(ended, "reason"), "Error"), code)
	}
	return ""
}

func explained(state any) string {
	return strings.Trim(textAt(state, "reason")+": "+textAt(state, "message"), ": ")
}
