package ocm

import (
	"context"
	"errors"
	"net/http"

	api "drover/internal/client/ocm"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

func (c *clusters) Apply(ctx context.Context, a plan.Action, guard func() error) (upgradeID string, err error) {
	o := c.org
	ctx = o.Lane(ctx)
	switch a.Kind {
	case plan.AgreeGate:
		return "", outcome(a, o.Own.AgreeGate(ctx, a.Member.ID, a.Gate))
	case plan.SwitchChannel:
		return "", outcome(a, o.Own.SwitchChannel(ctx, a.Member.ID, a.Channel))
	case plan.StartRoleJob:
		return "", outcome(a, o.startRoleJob(ctx, a))
	}
	return o.Send(ctx, target(a), api.Booking{Version: a.Version.String(), At: a.At}, a, guard)
}

func (c *clusters) DryRun(ctx context.Context, a plan.Action) error {
	return outcome(a, c.org.Own.DryRun(c.org.Lane(ctx), target(a), api.Booking{Version: a.Version.String(), At: a.At}))
}

func target(a plan.Action) api.Target {
	return api.Target{ClusterID: a.Member.ID, Hosted: a.Member.Hosted, NodePool: a.Pool}
}

// Send books or cancels an upgrade.
func (o *Org) Send(ctx context.Context, target api.Target, booking api.Booking, a plan.Action, guard func() error) (upgradeID string, err error) {
	if a.Kind == plan.CancelUpgrade {
		return "", outcome(a, o.Own.Cancel(ctx, target, a.UpgradeID))
	}
	upgradeID, err = o.Own.Book(ctx, target, booking, guard)
	return upgradeID, outcome(a, err)
}

// outcome puts the result of a write into the terms of package provider.
func outcome(a plan.Action, err error) error {
	if errors.Is(err, api.ErrUnknownOutcome) {
		return provider.UnknownOutcome(err)
	}
	refused, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	// That is how OCM refuses to cancel an upgrade that has begun.
	begun := a.Kind == plan.CancelUpgrade && (refused.Status == http.StatusBadRequest || refused.Status == http.StatusConflict)
	return &provider.Refusal{Err: err, Gates: gatesOf(refused.Gates), Outdated: begun}
}
