package capisim

import (
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/world"
)

func (s *Sim) patch(w *kubesim.Write) *kubesim.Reply {
	c, _ := w.Object.(*Workload)
	if s.now.WebhookDown {
		return kubesim.Decline(http.StatusInternalServerError,
			`Internal error occurred: failed calling webhook "default.cluster.cluster.x-k8s.io": failed to call webhook: connection refused`)
	}
	var next clusterJSON
	if refusal := w.Decode(&next); refusal != nil {
		return refusal
	}
	target, spec := c.now.Target, c.spec(w.APIVersion)
	if next.Spec.Topology != nil && spec.Topology == nil {
		return c.deny(w, "default", "spec.topology.classRef.name: Required value: cannot be empty")
	}
	if next.Spec.Topology != nil {
		target, spec.Topology.Version = bare(next.Spec.Topology.Version), next.Spec.Topology.Version
	}
	if !reflect.DeepEqual(next.Spec, spec) || !maps.Equal(next.Metadata.Labels, c.meta.Labels) {
		return kubesim.Refuse(http.StatusUnprocessableEntity, "only spec.topology.version and annotations may be changed")
	}
	if target != c.now.Target {
		if cause := c.objection(target); cause != "" {
			return c.deny(w, "validation", fmt.Sprintf("spec.topology.version: Invalid value: %q: %s", "v"+target, cause))
		}
		c.judge(w, target)
	}
	if w.DryRun {
		return nil
	}
	c.annotate(w, next.Metadata.Annotations)
	c.owned = c.owned && target == c.now.Target
	c.retarget(target, kubesim.User)
	c.changed()
	w.Then = c.reconcile
	return nil
}

// deny blames the client, which could see all that the webhook sees, unless it only asked.
func (c *Workload) deny(w *kubesim.Write, webhook, cause string) *kubesim.Reply {
	answer := kubesim.Refuse
	if w.DryRun {
		answer = kubesim.Decline
	}
	return answer(http.StatusUnprocessableEntity, `admission webhook "%s.cluster.cluster.x-k8s.io" denied the request: Cluster.cluster.x-k8s.io %q is invalid: %s`,
		webhook, c.now.Name, cause)
}

// objection returns why the webhook refuses a new target, if it does.
func (c *Workload) objection(target string) string {
	from, to, listed := parsed(c.now.Target), parsed(target), c.owner.listed(&c.now)
	switch {
	case c.now.NoClass:
		return "the Cluster has no ClusterClass"
	case to.IsZero():
		return "version must be a valid semantic version"
	case to.Less(from):
		return fmt.Sprintf("version cannot be decreased from %q to %q", from, to)
	case len(listed) > 0 && !slices.Contains(listed, target):
		return "version must match one of the versions defined in the ClusterClass"
	case len(listed) == 0 && skipsMinor(c.now.Target, target):
		return fmt.Sprintf("version cannot be increased from %q to %q", from, to)
	}
	switch causes := c.busy(); len(causes) {
	case 0:
		return ""
	case 1:
		return "version cannot be changed: " + causes[0]
	default:
		return "version cannot be changed: [" + strings.Join(causes, ", ") + "]"
	}
}

func skipsMinor(from, to string) bool {
	a, b := parsed(from).Minor(), parsed(to).Minor()
	return a.X != b.X || b.Y > a.Y+1
}

func (c *Workload) busy() (causes []string) {
	switch {
	case c.now.Provisioning:
		return []string{"control plane is currently provisioning"}
	case c.controlPlaneRolling():
		causes = append(causes, "control plane is still completing a previous upgrade")
	case c.controlPlane != nil:
		causes = append(causes, fmt.Sprintf("Cluster.spec.topology.version %s was not propagated to control plane yet (control plane version %s)",
			c.now.Target, c.now.Version))
	}
	var names []string
	for _, d := range c.behind() {
		names = append(names, c.deploymentName(d.Name))
	}
	if len(names) > 0 {
		causes = append(causes, fmt.Sprintf("there are still MachineDeployments completing a previous upgrade: %v", names))
	}
	return causes
}

// judge notes what the webhook lets pass.
func (c *Workload) judge(w *kubesim.Write, target string) {
	w.Forbid(!w.Guarded, "the patch has no resourceVersion")
	w.Forbid(skipsMinor(c.now.Target, target), "%s is more than one minor above %s", target, c.now.Target)
	w.Forbid(c.now.GitOps != "", "%s owns the version", c.now.GitOps)
	w.Forbid(c.paused(), "the Cluster is paused")
	w.Forbid(c.now.Deleting, "the Cluster is being deleted")
	w.Forbid(c.now.Rolling || c.now.ReconcileFailed != "", "the Cluster is not idle")
	w.Forbid(c.now.Unavailable, "the Cluster is not available")
}

// annotate logs annotations as OCM's labels, since they hold the same policy.
func (c *Workload) annotate(w *kubesim.Write, next map[string]string) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(next)), maps.Keys(c.meta.Annotations))
	if c.now.Annotations == nil {
		c.now.Annotations = map[string]string{}
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		before, had := c.meta.Annotations[key]
		value, has := next[key]
		if had == has && before == value {
			continue
		}
		w.Forbid(strings.Contains(key, "cluster.x-k8s.io/"), "the patch changes the annotation %s", key)
		event := world.Event{Kind: world.LabelWritten, Client: kubesim.User, Key: key, Value: value}
		c.now.Annotations[key] = value
		if !has {
			event.Kind = world.LabelDeleted
			delete(c.now.Annotations, key)
		}
		c.log(event)
	}
}
