package capi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"drover/internal/client/kube"
	"drover/internal/client/outbound"
	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// busyRefusal is in the webhook's answer while an earlier change is under way. Only the text tells that from a wrong version.
const busyRefusal = "version cannot be changed"

type versionPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Spec struct {
		Topology struct {
			Version string `json:"version"`
		} `json:"topology"`
	} `json:"spec"`
}

// written is a version as Cluster API spells it.
func written(v version.Version) string { return "v" + v.String() }

func (p *entry) Apply(ctx context.Context, a plan.Action, guard func() error) (upgradeID string, err error) {
	c := p.clusters[a.Member]
	p.outdated[a.Member] = true
	switch {
	case a.Kind == plan.UpgradeCluster && p.byFile():
		err = p.request(ctx, c, a, guard)
	case a.Kind == plan.UpgradeCluster:
		err = p.patch(ctx, c, a.Version, kube.PatchOptions{FieldManager: fieldManager}, guard)
	case a.Kind == plan.CancelUpgrade && p.byFile():
		return "", p.withdraw(ctx, a.Member, c)
	default:
		err = fmt.Errorf("a Cluster takes no %s", a.Kind)
	}
	if err != nil {
		return "", err
	}
	return a.Version.String(), nil
}

// patch starts the upgrade, unless the Cluster has changed in any way since it was read.
func (p *entry) patch(ctx context.Context, c *cluster, v version.Version, options kube.PatchOptions, guard func() error) error {
	ctx, cancel := context.WithTimeout(ctx, provider.Patience)
	defer cancel()
	var body versionPatch
	body.Metadata.ResourceVersion, body.Spec.Topology.Version = c.Metadata.ResourceVersion, written(v)

	// A webhook that is down has stored nothing, so that is tried again.
	err := outbound.Quick.Do(ctx, func() error {
		if err := guard(); err != nil {
			return outbound.Permanent(err)
		}
		err := p.client.Patch(ctx, p.collection("clusters", c.Metadata.Namespace), c.Metadata.Name, body, options, nil)
		if errors.Is(err, kube.ErrUnknownOutcome) {
			return outbound.Permanent(provider.UnknownOutcome(err))
		}
		return err
	})
	switch {
	case kube.IsConflict(err):
		return &provider.Refusal{Err: err, Outdated: true}
	case kube.IsInvalid(err) && strings.Contains(err.Error(), busyRefusal):
		_, cause, _ := strings.Cut(err.Error(), busyRefusal)
		return &provider.Refusal{Err: errors.New("its " + busyRefusal + cause), Busy: true}
	}
	return err
}
