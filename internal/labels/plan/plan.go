// Package plan holds what the label planners have in common: actions, and notes on what waits.
package plan

import (
	"encoding/json"

	"drover/internal/lib/problem"
)

// Kind says what an action does.
type Kind string

// The kinds of action. The first two write to OCM, the others to the data repository.
const (
	SetLabel          Kind = "set-label"
	DeleteLabel       Kind = "delete-label"
	AddToInventory    Kind = "add-to-inventory"
	DropFromInventory Kind = "drop-from-inventory"
)

// OnLabel reports whether the kind is a write to OCM.
func (k Kind) OnLabel() bool { return k == SetLabel || k == DeleteLabel }

// Status says how far an action has come. A planner leaves it empty.
type Status string

// The statuses.
const (
	Planned Status = "planned"
	Done    Status = "done"
	// Requested is an edit that is in an open request, or that the loaded data does not show yet.
	Requested Status = "requested"
	Failed    Status = "failed"
	// Skipped is a write that must not follow one that failed.
	Skipped Status = "skipped"
)

// Action is one change. A planner returns actions in the order in which to carry them out.
type Action struct {
	Kind Kind `json:"kind"`
	// Cluster is a cluster's name. Org is an organization's, and is set only where Cluster is not.
	Cluster string `json:"cluster,omitempty"`
	Org     string `json:"org,omitempty"`
	// A label is on the subscription if SubscriptionID is set, else on the organization.
	ClusterID      string `json:"clusterId,omitempty"`
	SubscriptionID string `json:"subscriptionId,omitempty"`
	OrgID          string `json:"orgId,omitempty"`

	// Key is a label's whole key. Value is what to set or, for DeleteLabel, what is lost.
	Key   string `json:"key,omitempty"`
	Value string `json:"value"`
	// Old is the value that SetLabel replaces; nil for a new label.
	Old *string `json:"old,omitempty"`
	// Labels are those of a new inventory entry, as the file will have them.
	Labels map[string]string `json:"labels,omitempty"`

	// Source is the place in the data that asks for the change.
	Source problem.Pos `json:"source,omitzero"`
	// Reason says why, where that is not plain: why an entry is dropped, or which default matched.
	Reason string `json:"reason,omitempty"`
	// Withheld, if not empty, says why the action is shown but not carried out.
	Withheld string `json:"withheld,omitempty"`
	Status   Status `json:"status,omitempty"`
}

// Subject names what the action is about, such as "cluster prod-1".
func (a Action) Subject() string {
	if a.Cluster == "" && a.Org != "" {
		return "organization " + a.Org
	}
	return "cluster " + a.Cluster
}

// MarshalJSON gives a value to label actions alone, where an empty one has a meaning, and labels to every new entry.
func (a Action) MarshalJSON() ([]byte, error) {
	type fields Action
	out := struct {
		fields
		Value  *string           `json:"value,omitempty"`
		Labels map[string]string `json:"labels,omitzero"`
	}{fields: fields(a), Labels: a.Labels}
	if a.Kind == AddToInventory && a.Labels == nil {
		out.Labels = map[string]string{}
	}
	if a.Kind.OnLabel() {
		out.Value = &a.Value
	}
	return json.Marshal(out)
}

// Note says why something is left as it is for now. It is not a failure.
type Note struct {
	Cluster string `json:"cluster,omitempty"`
	Org     string `json:"org,omitempty"`
	// Reason is a stable code, such as "not-ready". Detail is a sentence for people.
	Reason string      `json:"reason"`
	Detail string      `json:"detail"`
	Source problem.Pos `json:"source,omitzero"`
}
