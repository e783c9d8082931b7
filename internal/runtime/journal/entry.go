// Package journal is the record of what happened to the fleet. No decision is derived from it.
package journal

import (
	"fmt"
	"time"

	"drover/internal/runtime/order"
)

// Kind is what happened.
type Kind string

// The kinds of entry.
const (
	Booked   Kind = "booked"
	Started  Kind = "started"
	Finished Kind = "finished"
	Failed   Kind = "failed"
	Stuck    Kind = "stuck"
	Halted   Kind = "halted"
	// Withdrawn is a booking that drover cancelled, and Cancelled one that went away otherwise.
	Withdrawn       Kind = "withdrawn"
	Cancelled       Kind = "cancelled"
	GateAgreed      Kind = "gate-agreed"
	ChannelSwitched Kind = "channel-switched"
	ApprovalWanted  Kind = "approval-wanted"
	CheckPassed     Kind = "check-passed"
	CheckFailed     Kind = "check-failed"
	DeadlineLate    Kind = "deadline-late"
	PolicyChanged   Kind = "policy-changed"
	OrderGiven      Kind = "order-given"
	OrderLifted     Kind = "order-lifted"
	// RolledBack is in the book of deploys.
	RolledBack Kind = "rolled-back"
)

// Kinds returns every kind of entry.
func Kinds() []Kind {
	return []Kind{
		Booked, Started, Finished, Failed, Stuck, Halted, Withdrawn, Cancelled, GateAgreed, ChannelSwitched,
		ApprovalWanted, CheckPassed, CheckFailed, DeadlineLate, OrderGiven, OrderLifted, PolicyChanged,
	}
}

// Actors other than people.
const (
	// ByDrover did it, or booked the upgrade concerned.
	ByDrover = "drover"
	// ByOther is whoever else books an upgrade; no provider says who.
	ByOther = "someone else"
)

// Entry is one event.
type Entry struct {
	// ID is the same whenever one event is recorded twice.
	ID string `json:"id"`
	// At is when drover did or noticed it.
	At    time.Time `json:"at"`
	Kind  Kind      `json:"kind"`
	Actor string    `json:"actor"`

	Env     string `json:"env,omitempty"`
	OrgID   string `json:"orgId,omitempty"`
	Org     string `json:"org,omitempty"`
	Rollout string `json:"rollout,omitempty"`
	Addon   string `json:"addon,omitempty"`
	// Provider and Stream are set in a fleet.
	Provider  string `json:"provider,omitempty"`
	Stream    string `json:"stream,omitempty"`
	Sector    string `json:"sector,omitempty"`
	ClusterID string `json:"clusterId,omitempty"`
	Cluster   string `json:"cluster,omitempty"`
	Hosted    bool   `json:"hosted,omitempty"`
	Pool      string `json:"nodePool,omitempty"`
	// Workloads are the cluster's at the time.
	Workloads []string `json:"workloads,omitempty"`

	From    string `json:"from,omitempty"`
	Version string `json:"version,omitempty"`
	// Start is when the upgrade is to begin, or began.
	Start time.Time `json:"start,omitzero"`
	// Order is the one that was given or lifted.
	Order *order.Order `json:"order,omitempty"`
	// Commit is that of the data by which drover booked, where the data has one.
	Commit string `json:"commit,omitempty"`
	// Why gives the facts that justified it, or a person's reason.
	Why string `json:"why,omitempty"`
	// Deploy is set in the book of deploys.
	Deploy *Deploy `json:"deploy,omitempty"`
}

// Deploy is a target, and the commit that it was to get.
type Deploy struct {
	SaasFile  string `json:"saasFile"`
	Template  string `json:"resourceTemplate"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace"`
	Ref       string `json:"ref"`
	Commit    string `json:"commit,omitempty"`
	Delete    bool   `json:"delete,omitempty"`
}

// OfOrder returns the entry for an order that was given or lifted.
func OfOrder(kind Kind, o order.Order, actor, why string, at time.Time) Entry {
	return Entry{
		ID: fmt.Sprintf("%s-%s-%d", kind, o.ID, o.At.Unix()), At: at.UTC(), Kind: kind, Actor: actor,
		Addon: o.Addon, Version: o.Release(), Order: &o, Why: why,
	}
}
