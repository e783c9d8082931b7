package plan

import "drover/internal/policy/rollout"

// What owners declare lives in package rollout, where the label job shares it.
type (
	// Kind says where a rollout's members and settings come from.
	Kind = rollout.Kind
	// Policy is what a cluster's owner declared.
	Policy = rollout.Policy
	// Settings apply to a whole rollout.
	Settings = rollout.Settings
)

// The kinds of rollout.
const (
	ByLabels = rollout.ByLabels
	ByFile   = rollout.ByFile
	Addons   = rollout.Addons
	Fleet    = rollout.Fleet
)

// Kinds returns the kinds of rollout that an OCM organization can have.
func Kinds() []Kind { return rollout.Kinds() }
