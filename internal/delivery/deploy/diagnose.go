package deploy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"drover/internal/client/kube"
	"drover/internal/client/outbound"
	"drover/internal/delivery/manifest"
)

// lastLines is how much of a Job's log goes into an error.
const lastLines = 10

func podsIn(namespace string) kube.Collection {
	return kube.Collection{Version: "v1", Resource: "pods", Namespace: namespace}
}

// pods returns those of a workload as it was last seen, oldest first.
func (a *Action) pods(ctx context.Context) (pods []manifest.Object, err error) {
	selector := a.live.PodSelector()
	if jobs, _ := manifest.Get(a.live, "status", "jobMap").(map[string]any); len(jobs) > 0 {
		selector = "job-name in (" + strings.Join(slices.Sorted(maps.Keys(jobs)), ",") + ")"
	}
	if selector == "" {
		return nil, nil
	}
	found, err := a.client.Selected(ctx, podsIn(a.Namespace), selector)
	for _, pod := range found {
		pods = append(pods, pod)
	}
	slices.SortStableFunc(pods, func(a, b manifest.Object) int {
		return cmp.Compare(a.Meta("creationTimestamp"), b.Meta("creationTimestamp"))
	})
	return pods, err
}

// diagnose names the newest pod that is in trouble, as the end of an error.
func (r *run) diagnose(ctx context.Context, a *Action) string {
	pods, err := a.pods(ctx)
	if err != nil {
		return fmt.Sprintf("; its pods cannot be read: %v", err)
	}
	for _, pod := range slices.Backward(pods) {
		if reason, container := pod.Trouble(); reason != "" {
			return fmt.Sprintf("; pod %s: %s%s", pod.Name(), reason, r.endOfLog(ctx, a, pod, container))
		}
	}
	if len(pods) > 0 && a.live.RunsOnce() {
		pod := pods[len(pods)-1]
		return fmt.Sprintf("; pod %s: it is %v%s", pod.Name(), manifest.Get(pod, "status", "phase"), r.endOfLog(ctx, a, pod, ""))
	}
	return ""
}

// endOfLog is empty for all but Jobs. Without a container, it takes the pod's last.
func (r *run) endOfLog(ctx context.Context, a *Action, pod manifest.Object, container string) string {
	names := pod.Containers()
	if !a.live.RunsOnce() || len(names) == 0 {
		return ""
	}
	text, err := r.log(ctx, a, pod, cmp.Or(container, names[len(names)-1]), lastLines)
	if err != nil {
		return fmt.Sprintf("; its log cannot be read: %v", err)
	}
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, outbound.Quote(line))
	}
	if lines == nil {
		return ""
	}
	return "; its log ends: " + strings.Join(lines, " | ")
}

// log is without the secret parameters, and the values of the Secrets that the deploy has seen in the namespace.
func (r *run) log(ctx context.Context, a *Action, pod manifest.Object, container string, lines int) (string, error) {
	text, err := a.client.Log(ctx, a.Namespace, pod.Name(), container, lines)
	known := slices.Concat(a.place.Live, a.place.Data)
	for _, w := range a.place.Wanted {
		known = append(known, w.Object)
	}
	secrets := slices.DeleteFunc(known, func(o manifest.Object) bool { return !o.Is("Secret") })
	return r.Renderer.Mask.About(text, secrets...), err
}
