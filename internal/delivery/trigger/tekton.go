package trigger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"drover/internal/client/kube"
	"drover/internal/data/secret"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/memo"
	"drover/internal/lib/pyjson"
)

// ChangeLabel holds an action's id on its PipelineRun.
const ChangeLabel = "drover.change"

// tekton starts the deploys of one saas file as PipelineRuns.
type tekton struct {
	*Outside
	file     *saas.File
	secrets  secret.Reader
	clusters *memo.Map[string, *kube.Client]
}

type pipelineRun struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     runSpec           `json:"spec"`
}

type runSpec struct {
	PipelineRef struct {
		Name string `json:"name"`
	} `json:"pipelineRef"`
	Params   []param           `json:"params"`
	Timeouts map[string]string `json:"timeouts,omitempty"`
}

type param struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (t *tekton) collection(resource string) kube.Collection {
	return kube.Collection{Group: "tekton.dev", Version: "v1", Resource: resource, Namespace: t.file.Provider.Namespace.Name}
}

func (t *tekton) client(ctx context.Context) (*kube.Client, error) {
	provider := t.file.Provider
	if provider == nil || provider.Provider != "tekton" {
		return nil, errors.New("its pipelinesProvider is not tekton; other systems can be started with --webhook-url")
	}
	cluster := provider.Namespace.Cluster
	return t.clusters.Get(ctx, cluster.Path, func() (*kube.Client, error) { return cluster.Connect(ctx, t.Kube, t.secrets) })
}

func (t *tekton) Check(ctx context.Context) (string, error) {
	client, err := t.client(ctx)
	if err != nil {
		return "", err
	}
	name := t.file.PipelineName()
	if err = client.Get(ctx, t.collection("pipelines"), name, &struct{}{}); kube.IsNotFound(err) {
		return name, nil
	}
	return "", err
}

func (t *tekton) Start(ctx context.Context, action plan.Action) (string, error) {
	client, err := t.client(ctx)
	if err != nil {
		return "", err
	}
	runs := t.collection("pipelineruns")
	var earlier []metav1.PartialObjectMetadata
	if err := client.List(ctx, runs, ChangeLabel+"="+action.ID, &earlier); err != nil {
		return "", err
	}
	if len(earlier) > 0 {
		return earlier[0].Name, nil
	}
	run, err := t.build(action)
	if err != nil {
		return "", err
	}
	if err = client.Create(ctx, runs, run); apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return "", RefusedError{err}
	}
	return run.Metadata.Name, err
}

// build makes the run from the file as it is now, so that mending the file also mends an open intent.
func (t *tekton) build(action plan.Action) (*pipelineRun, error) {
	namespace, integration := t.file.Provider.Namespace, action.Trigger.Integration()
	run := &pipelineRun{TypeMeta: metav1.TypeMeta{APIVersion: "tekton.dev/v1", Kind: "PipelineRun"}}
	run.Metadata = metav1.ObjectMeta{
		GenerateName: saas.RunName(action.SaasFile, action.Environment),
		Labels: map[string]string{
			"qontract.saas_file_name": action.SaasFile, "qontract.env_name": action.Environment,
			"qontract.target_ref": labelValue(action.Ref), ChangeLabel: action.ID,
		},
		Annotations: map[string]string{"qontract.trigger_integration": integration, "qontract.trigger_reason": ""},
	}
	run.Spec.PipelineRef.Name = t.file.PipelineName()
	run.Spec.Params = []param{
		{"saas_file_name", action.SaasFile}, {"env_name", action.Environment},
		{"tkn_cluster_console_url", namespace.Cluster.ConsoleURL}, {"tkn_namespace_name", namespace.Name},
	}
	if t.Trace {
		run.Metadata.Annotations["qontract.trigger_reason"] = action.Reason
		run.Spec.Params = append(run.Spec.Params, param{"trigger_integration", integration}, param{"trigger_reason", action.Reason})
	}
	if t.file.Timeout != "" {
		run.Spec.Timeouts = map[string]string{"pipeline": "0", "tasks": t.file.Timeout}
	}
	return run, run.stamp(action.Trigger, t.Now())
}

// stamp adds the annotations that qontract-reconcile puts on all that it creates.
func (r *pipelineRun) stamp(trigger plan.Trigger, now time.Time) error {
	m := r.Metadata
	text, err := pyjson.Marshal(map[string]any{
		"apiVersion": r.APIVersion, "kind": r.Kind, "spec": r.Spec,
		"metadata": map[string]any{"generateName": m.GenerateName, "labels": m.Labels, "annotations": m.Annotations},
	})
	sum := sha256.Sum256(text)
	m.Annotations["qontract.integration"] = trigger.Integration()
	m.Annotations["qontract.integration_version"] = trigger.Version()
	m.Annotations["qontract.sha256sum"] = hex.EncodeToString(sum[:])
	m.Annotations["qontract.update"] = now.UTC().Format(time.RFC3339)
	return err
}

var notInLabel = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// labelValue spells a ref, such as refs/tags/v1, so that the API server takes it as a label.
func labelValue(ref string) string {
	const longest = 63
	value := notInLabel.ReplaceAllString(ref, "-")
	return strings.Trim(value[:min(len(value), longest)], "._-")
}
