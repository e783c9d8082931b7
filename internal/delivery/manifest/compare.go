package manifest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Covered reports whether every field of the object has that value live. Further live fields do not count.
func (o Object) Covered(live Object) bool {
	wanted, have := o.canonical(), live.canonical()
	// The sum leaves the subjects' namespaces out, but a change of one must be deployed.
	if o.Kind() == "RoleBinding" && !covers(Get(live, "subjects"), Get(o, "subjects"), "subjects", "") {
		return false
	}
	for _, path := range unsummed[o.Kind()] {
		own, theirs := textAt(o, path...), textAt(live, path...)
		if own != "" && theirs != "" && own != theirs {
			return false
		}
		parent, key := path[:len(path)-1], path[len(path)-1]
		drop(mapAt(wanted, parent...), key)
	}
	return covers(map[string]any(have), map[string]any(wanted), "", "")
}

// unsummed are the fields that the sum may leave out, and that the server fills in. They count where both sides have them.
var unsummed = map[string][][]string{
	"Service":            {{"spec", "clusterIP"}, {"spec", "sessionAffinity"}},
	"Secret":             {{"type"}},
	"Route":              {{"spec", "wildcardPolicy"}},
	"RoleBinding":        {{"roleRef", "kind"}, {"roleRef", "namespace"}},
	"ClusterRoleBinding": {{"roleRef", "kind"}},
}

// StopsBeingHeadless reports a Service from which clusterIP: None was removed. The server would accept that patch, and ignore it.
func (o Object) StopsBeingHeadless(live Object) bool {
	address := func(service Object) string { return textAt(service, "spec", "clusterIP") }
	return o.Is("Service") && address(o) == "" && address(live) == "None" && address(live.LastApplied()) == "None"
}

// covers compares the values of a key, which is itself in the mapping or list called parent.
func covers(live, wanted any, key, parent string) bool {
	if live == nil {
		return wanted == nil || isEmpty(wanted) && serverDrops(key, parent)
	}
	switch wanted := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		have, ok := live.(map[string]any)
		for name, value := range wanted {
			ok = ok && covers(have[name], value, name, key)
		}
		return ok
	case []any:
		have, ok := live.([]any)
		return ok && coversList(have, wanted, key)
	}
	return sameScalar(live, wanted, key, parent)
}

// coversList lets other items stand between those of a list that merges, since applying would leave them there.
func coversList(live, wanted []any, key string) bool {
	if !mergesByKey(key) && len(live) != len(wanted) {
		return false
	}
	for _, item := range live {
		if len(wanted) > 0 && covers(item, wanted[0], key, "") {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

func mergesByKey(list string) bool {
	return slices.Contains([]string{"containers", "initContainers", "env", "volumes", "volumeMounts", "imagePullSecrets", "finalizers", "ownerReferences"}, list)
}

func isEmpty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, value := range v {
			if value != nil {
				return false
			}
		}
		return true
	case []any:
		return len(v) == 0
	}
	return v == nil || v == "" || v == false || v == int64(0)
}

// serverDrops reports whether an empty value here reads back as none. Where it does not, its absence is drift.
func serverDrops(key, parent string) bool {
	return !slices.Contains([]string{"data", "labels", "annotations", "matchLabels", "nodeSelector", "securityContext"}, parent) &&
		!slices.Contains([]string{"automountServiceAccountToken", "enableServiceLinks", "storageClassName"}, key)
}

func sameScalar(live, wanted any, key, parent string) bool {
	switch live.(type) {
	case map[string]any, []any:
		return false
	}
	if live == wanted {
		return true
	}
	amounts := slices.Contains([]string{"limits", "requests", "hard", "default", "defaultRequest", "min", "max"}, parent) ||
		slices.Contains([]string{"cpu", "memory", "sizeLimit", "divisor", "averageValue"}, key) && parent != "data"
	a, errA := resource.ParseQuantity(fmt.Sprint(live))
	b, errB := resource.ParseQuantity(fmt.Sprint(wanted))
	return amounts && errA == nil && errB == nil && a.Cmp(b) == 0
}
