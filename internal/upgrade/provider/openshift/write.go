package openshift

import (
	"context"
	"errors"
	"fmt"

	"drover/internal/client/kube"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// request is spec.desiredUpdate as drover writes it. Force is sent as false, or a merge would keep that of an earlier request.
type request struct {
	release
	Force bool `json:"force"`
	// Architecture is sent as null where an earlier request has left it, since it does not go with an image.
	Architecture *null `json:"architecture,omitempty"`
}

// null removes a field in a merge patch.
type null struct{}

func (null) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

type requestSpec struct {
	DesiredUpdate *request `json:"desiredUpdate"`
}

type channelSpec struct {
	Channel string `json:"channel"`
}

func (c *cluster) Apply(ctx context.Context, a plan.Action, guard func() error) (string, error) {
	switch a.Kind {
	case plan.UpgradeCluster:
		return c.upgrade(ctx, a, guard)
	case plan.CancelUpgrade:
		return "", c.clear(ctx, a.UpgradeID)
	case plan.SwitchChannel:
		return "", c.patchSpec(ctx, channelSpec{a.Channel})
	case plan.AgreeGate:
		return "", c.patch(ctx, adminConfig, adminAcksName, configMap{Data: map[string]string{a.Gate: "true"}})
	default:
		return "", fmt.Errorf("a self-managed cluster takes no %s", a.Kind)
	}
}

func (c *cluster) upgrade(ctx context.Context, a plan.Action, guard func() error) (string, error) {
	target, ok := c.object.offered(func(r release) bool { return parse(r.Version).Equal(a.Version) && r.Image != "" })
	if !ok {
		return "", fmt.Errorf("it is offered no image of %s", a.Version)
	}
	if pending, ok := c.object.requested(); ok {
		return "", &provider.Refusal{Err: fmt.Errorf("it is already asked to go to %s", pending.ID), Outdated: true}
	}
	asked := &request{release: target}
	if c.object.Spec.DesiredUpdate.Architecture != "" {
		asked.Architecture = &null{}
	}
	if err := guard(); err != nil {
		return "", err
	}
	if err := c.patchSpec(ctx, requestSpec{asked}); err != nil {
		return "", err
	}
	return target.id(), nil
}

// clear takes back a request that has not begun.
func (c *cluster) clear(ctx context.Context, id string) error {
	if pending, ok := c.object.requested(); !ok || pending.ID != id || pending.Running() {
		return &provider.Refusal{Err: fmt.Errorf("the request for %s no longer waits", id), Outdated: true}
	}
	return c.patchSpec(ctx, requestSpec{nil})
}

// patchSpec fails if the ClusterVersion is no longer the one that the decision was made on.
func (c *cluster) patchSpec(ctx context.Context, spec any) error {
	return c.patch(ctx, clusterVersions, clusterVersionName, struct {
		Metadata metadata `json:"metadata"`
		Spec     any      `json:"spec"`
	}{metadata{ResourceVersion: c.object.Metadata.ResourceVersion}, spec})
}

func (c *cluster) patch(ctx context.Context, in kube.Collection, name string, body any) error {
	ctx, cancel := context.WithTimeout(ctx, provider.Patience)
	defer cancel()
	err := c.client.Patch(ctx, in, name, body, kube.PatchOptions{}, nil)
	switch {
	case errors.Is(err, kube.ErrUnknownOutcome):
		return provider.UnknownOutcome(err)
	case kube.IsConflict(err):
		return &provider.Refusal{Err: err, Outdated: true}
	}
	return err
}
