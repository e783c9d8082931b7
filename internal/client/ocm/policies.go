package ocm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"
)

// Target names a collection of upgrade policies: a cluster's add-ons if AddonAPI is set, else
// a node pool, a hosted control plane or a classic cluster.
type Target struct {
	ClusterID string
	Hosted    bool
	NodePool  string
	AddonAPI  AddonAPI
}

// Policy is a booked upgrade. State is empty if it could not be read, and an automatic policy
// may have no Version.
type Policy struct {
	ID, Version, State, StateDetail, UpgradeType, Addon string
	Automatic                                           bool
	NextRun                                             time.Time
}

// Booking is an upgrade to book. AddonsV1 takes no time, and starts at once.
type Booking struct {
	Version, Addon string
	At             time.Time
}

func (t Target) path() string {
	switch {
	case t.AddonAPI == AddonsV1:
		return t.AddonAPI.clusterPath(t.ClusterID) + "/addon_upgrade_policies"
	case t.AddonAPI != "":
		return t.AddonAPI.clusterPath(t.ClusterID) + "/upgrade_plans"
	case t.NodePool != "":
		return clusterPath(t.ClusterID) + "/node_pools/" + url.PathEscape(t.NodePool) + "/upgrade_policies"
	case t.Hosted:
		return clusterPath(t.ClusterID) + "/control_plane/upgrade_policies"
	}
	return clusterPath(t.ClusterID) + "/upgrade_policies"
}

// stateApart reports whether a policy's state is a resource of its own.
func (t Target) stateApart() bool {
	return t.AddonAPI == AddonsV1 || t.AddonAPI == "" && t.NodePool == "" && !t.Hosted
}

// wireSchedule is what a policy is created with, and part of what is read back.
type wireSchedule struct {
	Version      string `json:"version"`
	ScheduleType string `json:"schedule_type,omitempty"`
	PlanType     string `json:"type,omitempty"`
	NextRun      string `json:"next_run,omitempty"`
	UpgradeType  string `json:"upgrade_type,omitempty"`
	ClusterID    string `json:"cluster_id,omitempty"`
	Addon        string `json:"addon_id,omitempty"`
}

func (t Target) schedule(b Booking) wireSchedule {
	s := wireSchedule{Version: b.Version, ScheduleType: "manual", ClusterID: t.ClusterID}
	if !b.At.IsZero() {
		s.NextRun = b.At.UTC().Format(time.RFC3339)
	}
	switch {
	case t.AddonAPI == AddonsV1:
		s.Addon, s.UpgradeType, s.NextRun = b.Addon, "ADDON", ""
	case t.AddonAPI != "":
		s.Addon, s.PlanType, s.ScheduleType = b.Addon, "manual", ""
	case t.NodePool != "":
		s.UpgradeType = "NodePool"
	case t.Hosted:
		s.UpgradeType = "ControlPlane"
	default:
		s.ClusterID = ""
	}
	return s
}

type wirePolicy struct {
	ref
	wireSchedule
	State json.RawMessage `json:"state"`
}

// readState takes an object or a plain string. Anything else is an unknown state.
func readState(raw json.RawMessage) (value, detail string) {
	if json.Unmarshal(raw, &value) == nil {
		return value, ""
	}
	var state struct {
		Value       string `json:"value"`
		Description string `json:"description"`
	}
	if json.Unmarshal(raw, &state) != nil {
		return "", ""
	}
	return state.Value, state.Description
}

// Policies returns the target's upgrade policies with their states.
func (c *Client) Policies(ctx context.Context, t Target) ([]Policy, error) {
	listed, err := listAll[wirePolicy](ctx, c, t.path(), nil)
	if err != nil {
		return nil, err
	}
	policies := make([]Policy, len(listed))
	for i, w := range listed {
		if t.stateApart() {
			// A policy can vanish between the two reads. It stays listed, so its cluster counts as busy.
			if err := c.get(ctx, t.path()+"/"+url.PathEscape(w.ID)+"/state", &w.State); err != nil && ctx.Err() != nil {
				return nil, err
			}
		}
		policies[i] = Policy{
			ID: w.ID, Version: w.Version, UpgradeType: w.UpgradeType, Addon: w.Addon,
			Automatic: cmp.Or(w.ScheduleType, w.PlanType) == "automatic", NextRun: timeOrZero(w.NextRun),
		}
		policies[i].State, policies[i].StateDetail = readState(w.State)
	}
	return policies, nil
}

// Started is an upgrade that is under way. NextRun is its time as OCM wrote it.
type Started struct{ Version, NextRun string }

// StartedControlPlane returns the first started policy of a hosted cluster's control plane, or nil.
func (c *Client) StartedControlPlane(ctx context.Context, clusterID string) (*Started, error) {
	listed, err := listAll[wirePolicy](ctx, c, Target{ClusterID: clusterID, Hosted: true}.path(), nil)
	if err != nil {
		return nil, err
	}
	for _, w := range listed {
		if state, _ := readState(w.State); state == "started" {
			return &Started{Version: w.Version, NextRun: w.NextRun}, nil
		}
	}
	return nil, nil
}

// Book creates a manual upgrade policy and returns its id, which is empty if OCM sent none.
// A guard that is not nil runs just before each attempt, and its error stops the booking with
// nothing applied. It runs while holding a slot, so it must not call OCM.
func (c *Client) Book(ctx context.Context, t Target, b Booking, guard func() error) (policyID string, err error) {
	return c.write(ctx, call{method: http.MethodPost, path: t.path(), body: t.schedule(b), guard: guard})
}

// DryRun asks whether OCM would accept a booking. Missing agreements come back in Error.Gates.
func (c *Client) DryRun(ctx context.Context, t Target, b Booking) error {
	if t.AddonAPI != "" {
		// An endpoint that does not know the parameter would really book the upgrade.
		return errors.New("OCM has no dry run for add-on upgrades")
	}
	return c.do(ctx, call{
		method: http.MethodPost, path: t.path(), query: url.Values{"dryRun": {"true"}}, body: t.schedule(b),
		read: func(body []byte) error {
			if len(bytes.TrimSpace(body)) > 0 && !json.Valid(body) {
				return errors.New("not JSON")
			}
			return nil
		},
	})
}

// Cancel deletes a policy. One that is already gone counts as cancelled.
func (c *Client) Cancel(ctx context.Context, t Target, policyID string) error {
	return c.remove(ctx, t.path()+"/"+url.PathEscape(policyID))
}

func (c *Client) remove(ctx context.Context, path string) error {
	_, err := c.write(ctx, call{method: http.MethodDelete, path: path})
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}
