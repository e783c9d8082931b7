package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Progress says what a live object still waits for: nothing once it has rolled out, and an error if it never will.
func (o Object) Progress() (waiting string, err error) {
	check := map[string]func() (string, error){
		"Deployment.apps": o.replicas, "StatefulSet.apps": o.replicas, "DeploymentConfig.apps.openshift.io": o.replicas,
		"Job.batch": o.job, "Subscription.operators.coreos.com": o.subscription,
		"ClowdApp.cloud.redhat.com": o.clowdApp, "ClowdJobInvocation.cloud.redhat.com": o.clowdJobs,
	}[o.Kind()+"."+o.Group()]
	if check == nil || Get(o, "spec", "replicas") == int64(0) {
		return "", nil
	}
	observed := Get(o, "status", "observedGeneration")
	if (observed != nil || o.Restartable()) && intAt(observed) < intAt(o, "metadata", "generation") {
		return fmt.Sprintf("its controller has not seen generation %d", intAt(o, "metadata", "generation")), nil
	}
	return check()
}

// condition returns the first that matches, or nil.
func (o Object) condition(kind string, match func(condition any) bool) any {
	for _, c := range listAt(o, "status", "conditions") {
		if textAt(c, "type") == kind && match(c) {
			return c
		}
	}
	return nil
}

func failure(condition any) error {
	return errors.New(strings.Trim(textAt(condition, "reason")+": "+textAt(condition, "message"), ": ") + " (" + textAt(condition, "type") + ")")
}

func (o Object) replicas() (string, error) {
	wanted, status := intAt(o, "spec", "replicas"), Get(o, "status")
	all, ready, updated := intAt(status, "replicas"), intAt(status, "readyReplicas"), intAt(status, "updatedReplicas")
	if all == wanted && ready == wanted && updated == wanted {
		return "", nil
	}
	// A pod that a quota or a policy refuses does not exist, so only this tells of it.
	refusal := o.condition("ReplicaFailure", func(c any) bool { return textAt(c, "status") == "True" })
	if c := o.condition("Progressing", func(c any) bool { return textAt(c, "reason") == "ProgressDeadlineExceeded" }); c != nil {
		if refusal != nil {
			return "", fmt.Errorf("%w; %w", failure(c), failure(refusal))
		}
		return "", failure(c)
	}
	waiting := fmt.Sprintf("of %d replicas, %d are updated and %d ready, among %d", wanted, updated, ready, all)
	if refusal != nil {
		waiting += "; " + failure(refusal).Error()
	}
	return waiting, nil
}

func (o Object) job() (string, error) {
	if c := o.condition("Failed", func(c any) bool { return textAt(c, "status") != "False" }); c != nil {
		return "", failure(c)
	}
	return unless(intAt(o, "status", "succeeded") > 0, "it has not succeeded yet")
}

func (o Object) subscription() (string, error) {
	state := textAt(o, "status", "state")
	return unless(state == "AtLatestKnown", fmt.Sprintf("its state is %q", state))
}

func (o Object) clowdApp() (string, error) {
	counts := Get(o, "status", "deployments")
	managed, ready := intAt(counts, "managedDeployments"), intAt(counts, "readyDeployments")
	return unless(counts != nil && managed == ready, fmt.Sprintf("%d of %d deployments are ready", ready, managed))
}

func (o Object) clowdJobs() (string, error) {
	completed, jobs := Get(o, "status", "completed") == true, mapAt(o, "status", "jobMap")
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		if completed && textAt(jobs, name) == "Failed" {
			return "", fmt.Errorf("job %s failed", name)
		}
	}
	return unless(completed, "it has not completed yet")
}

func unless(done bool, waiting string) (string, error) {
	if done {
		return "", nil
	}
	return waiting, nil
}

// RunsOnce reports a kind that does its work and ends.
func (o Object) RunsOnce() bool {
	return o.Kind() == "Job" && o.Group() == "batch" || o.Kind() == "ClowdJobInvocation"
}
