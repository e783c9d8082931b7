package world

import (
	"fmt"
	"time"
)

// Person stands for the client id in whatever was not done through an API.
const Person = "person"

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	Booked          EventKind = "booked"
	Cancelled       EventKind = "cancelled"
	Started         EventKind = "started"
	Finished        EventKind = "finished"
	Failed          EventKind = "failed"
	Delayed         EventKind = "delayed"
	Agreed          EventKind = "agreed"
	ChannelSwitched EventKind = "channel-switched"
	LabelWritten    EventKind = "label-written"
	LabelDeleted    EventKind = "label-deleted"
	ServiceLogged   EventKind = "service-log"
	AlertRaised     EventKind = "alert-raised"
	AlertCleared    EventKind = "alert-cleared"
)

// Event is one entry of the simulator's log. Fields that do not apply to its kind are empty.
type Event struct {
	At    time.Time `json:"at"`
	Kind  EventKind `json:"kind"`
	OrgID string    `json:"org_id"`
	// Cluster is the cluster's name.
	Cluster   string `json:"cluster,omitempty"`
	ClusterID string `json:"cluster_id,omitempty"`
	NodePool  string `json:"node_pool,omitempty"`
	Addon     string `json:"addon,omitempty"`
	// Client is the client id that did it, or that booked the upgrade, or Person.
	Client   string `json:"client,omitempty"`
	PolicyID string `json:"policy_id,omitempty"`
	// From is the version or channel before, and Version the upgrade's target.
	From    string    `json:"from,omitempty"`
	Version string    `json:"version,omitempty"`
	NextRun time.Time `json:"next_run,omitzero"`
	Gate    string    `json:"gate,omitempty"`
	Channel string    `json:"channel,omitempty"`
	// Risks names, with commas, the risks for which the cluster did not recommend the version that was booked.
	Risks string `json:"risks,omitempty"`
	// Key and Value are a label's, or a service log's summary and description. Key also names an alert.
	Key   string `json:"key,omitempty"`
	Value string `json:"value,omitempty"`
}

// Violation is a request that a correct client never sends. OCM refuses it, and a cluster may accept it.
type Violation struct {
	At     time.Time `json:"at"`
	Client string    `json:"client,omitempty"`
	Method string    `json:"method"`
	Path   string    `json:"path"`
	Status int       `json:"status"`
	Reason string    `json:"reason"`
}

func (v Violation) String() string {
	return fmt.Sprintf("%s %s %s: %d %s", v.At.UTC().Format(time.RFC3339), v.Method, v.Path, v.Status, v.Reason)
}
