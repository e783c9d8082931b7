// Package rolejob upgrades the IAM roles of ROSA STS clusters by running the rosa command in Kubernetes Jobs.
// The Jobs are its only state, so a new process finds those of the last.
package rolejob

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"drover/internal/client/kube"
	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider/ocm"
)

// DefaultImage is the image that qontract-reconcile runs rosa from.
const DefaultImage = "registry.ci.openshift.org/ci/rosa-aws-cli:latest"

// The pod cannot renew its OCM token, so a Job's deadline ends tokenMargin before the token does.
const (
	wantedTokenLife = 10 * time.Minute
	tokenMargin     = time.Minute
	minDeadline     = 2 * time.Minute
	maxDeadline     = 30 * time.Minute
)

var iamRoleName = regexp.MustCompile(`^[\w+=,.@/-]+$`)

// Settings say how Jobs run.
type Settings struct {
	Namespace, ServiceAccount string
	// Role is the name of the IAM role to assume in each cluster's AWS account.
	Role string
	// Image is DefaultImage if empty.
	Image string
}

// Check reports a name that Kubernetes or AWS would not accept.
func (s Settings) Check() error {
	switch {
	case len(validation.IsDNS1123Label(s.Namespace)) > 0:
		return fmt.Errorf("%q is not the name of a namespace", s.Namespace)
	case len(validation.IsDNS1123Subdomain(s.ServiceAccount)) > 0:
		return fmt.Errorf("%q is not the name of a service account", s.ServiceAccount)
	case !iamRoleName.MatchString(s.Role):
		return fmt.Errorf("%q is not the name of an IAM role", s.Role)
	}
	return nil
}

// Runner implements ocm.RoleJobs. It needs get, list, create and delete on Jobs, and create on Secrets.
type Runner struct {
	Settings
	// Connect gives a client for the cluster that runs the Jobs.
	Connect func(context.Context) (*kube.Client, error)
}

// List returns an organization's Jobs by cluster id, without those being deleted.
func (r *Runner) List(ctx context.Context, orgID string) (map[string][]plan.RoleJob, error) {
	client, err := r.Connect(ctx)
	if err != nil {
		return nil, err
	}
	var jobs []job
	if err := client.List(ctx, r.jobs(), labelOrg+"="+orgLabel(orgID), &jobs); err != nil {
		return nil, err
	}
	byCluster := map[string][]plan.RoleJob{}
	for _, j := range jobs {
		if j.DeletionTimestamp != nil {
			continue
		}
		id := j.Annotations[noteCluster]
		target, versionErr := version.Parse(j.Annotations[noteVersion])
		started, timeErr := time.Parse(time.RFC3339, j.Annotations[noteStarted])
		if id == "" || versionErr != nil || timeErr != nil {
			// Skipping it could free a mutex that its cluster holds.
			return nil, fmt.Errorf("the drover/ annotations of Job %s/%s are damaged: delete it", r.Namespace, j.Name)
		}
		state, reason := j.state()
		byCluster[id] = append(byCluster[id], plan.RoleJob{Version: target, State: state, Reason: reason, Started: started})
	}
	return byCluster, nil
}

// Start makes sure that a Job for the request is running or has succeeded. It replaces a failed one, and never waits.
func (r *Runner) Start(ctx context.Context, req ocm.RoleRequest) error {
	client, err := r.Connect(ctx)
	if err != nil {
		return err
	}
	var old job
	switch err := client.Get(ctx, r.jobs(), jobName(req), &old); {
	case kube.IsNotFound(err):
		return r.create(ctx, client, req, nil)
	case err != nil:
		return err
	case old.DeletionTimestamp != nil:
		return fmt.Errorf("the last Job, %s/%s, is still being deleted", r.Namespace, old.Name)
	}
	switch state, _ := old.state(); state {
	case plan.JobSucceeded:
		return nil
	case plan.JobFailed:
		return r.create(ctx, client, req, &old)
	}
	// Whoever created it may have died before creating its Secret.
	token, _, err := freshToken(ctx, req)
	if err != nil {
		return err
	}
	return r.handOver(ctx, client, &old, token)
}

// create makes the Job first: a Secret without an owner would stay for ever, while a Job without its Secret fails at its deadline.
func (r *Runner) create(ctx context.Context, client *kube.Client, req ocm.RoleRequest, failed *job) error {
	token, deadline, err := freshToken(ctx, req)
	if err != nil {
		return err
	}
	// Each attempt has its own Secret, because that of the last may not have been collected yet.
	j, err := r.newJob(req, jobName(req)+"-"+strings.ToLower(rand.Text()[:8]), deadline)
	if err != nil {
		return err
	}
	if failed != nil {
		if err := client.Delete(ctx, r.jobs(), failed.Name, failed.UID); err != nil {
			return err
		}
	}
	if err := client.Create(ctx, r.jobs(), j); err != nil {
		return err
	}
	if err := r.handOver(ctx, client, j, token); err != nil {
		return errors.Join(err, client.Delete(ctx, r.jobs(), j.Name, j.UID))
	}
	return nil
}

func (r *Runner) handOver(ctx context.Context, client *kube.Client, j *job, token string) error {
	err := client.Create(ctx, kube.Collection{Version: "v1", Resource: "secrets", Namespace: r.Namespace}, newSecret(j, token))
	if kube.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (r *Runner) jobs() kube.Collection {
	return kube.Collection{Group: "batch", Version: "v1", Resource: "jobs", Namespace: r.Namespace}
}

// freshToken returns an OCM token, and how long a Job may run with it.
func freshToken(ctx context.Context, req ocm.RoleRequest) (token string, deadline time.Duration, err error) {
	token, expiry, err := req.Token(ctx, wantedTokenLife)
	if err != nil {
		// Some issuers give no token that lasts so long.
		token, expiry, err = req.Token(ctx, minDeadline+tokenMargin)
	}
	if err != nil {
		return "", 0, fmt.Errorf("get an OCM token for the Job: %w", err)
	}
	life := wantedTokenLife
	if !expiry.IsZero() {
		life = expiry.Sub(req.Now)
	}
	if life < minDeadline+tokenMargin {
		return "", 0, fmt.Errorf("the OCM token expires in %s, too soon for a Job", life.Round(time.Second))
	}
	return token, min(life-tokenMargin, maxDeadline), nil
}

// state goes by the Failed condition first: a Job that meets its deadline may have no failed pod.
func (j *job) state() (state plan.JobState, reason string) {
	name := "Job " + j.Namespace + "/" + j.Name
	switch c := meta.FindStatusCondition(j.Status.Conditions, "Failed"); {
	case c != nil && c.Status == metav1.ConditionTrue:
		return plan.JobFailed, strings.TrimRight(name+": "+c.Reason+": "+c.Message, ": ")
	case j.Status.Succeeded > 0:
		return plan.JobSucceeded, ""
	case j.Status.Failed > j.Spec.BackoffLimit:
		return plan.JobFailed, fmt.Sprintf("%s: %d pods failed", name, j.Status.Failed)
	}
	return plan.JobRunning, ""
}
