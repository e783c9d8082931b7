// Package report makes views of a pass over the fleet: typed documents, which
// are also its JSON, and text that is written from those documents.
package report

import (
	"iter"
	"time"

	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/plan"
)

// Place says which cluster, in which rollout, a document is about.
type Place struct {
	// Org is the organization's name.
	Org       string      `json:"org"`
	OrgID     string      `json:"orgId"`
	Env       string      `json:"env"`
	Rollout   plan.Kind   `json:"rollout"`
	Addon     string      `json:"addon,omitempty"`
	Cluster   string      `json:"cluster"`
	ClusterID string      `json:"clusterId,omitempty"`
	Provider  string      `json:"provider"`
	Stream    plan.Stream `json:"stream"`
}

// Action is a write that was planned or tried.
type Action struct {
	Kind plan.ActionKind `json:"kind"`
	Place
	NodePool string    `json:"nodePool,omitempty"`
	From     string    `json:"from,omitempty"`
	Version  string    `json:"version,omitempty"`
	At       time.Time `json:"at,omitzero"`
	Gate     string    `json:"gate,omitempty"`
	// NeededFor is the version that a gate is agreed to for.
	NeededFor string          `json:"neededFor,omitempty"`
	Channel   string          `json:"channel,omitempty"`
	UpgradeID string          `json:"upgradeId,omitempty"`
	Outcome   upgrade.Outcome `json:"outcome"`
	// Detail says why a write is not done.
	Detail string `json:"detail,omitempty"`
	// Cause is the code of the brake that a booking is withdrawn for, and Why its message.
	Cause plan.Reason `json:"cause,omitempty"`
	Why   string      `json:"why,omitempty"`
}

// Cluster is where one cluster stands in one rollout.
type Cluster struct {
	Place
	// Version is the control plane's, or the add-on's.
	Version string      `json:"version"`
	Sector  string      `json:"sector,omitempty"`
	Channel string      `json:"channel,omitempty"`
	Status  plan.Status `json:"status"`
	// Reason is the one line that best explains Status.
	Reason string `json:"reason"`
	// HeldBy is the code of the hold that Reason tells of, if any.
	HeldBy   plan.Reason       `json:"heldBy,omitempty"`
	Holds    []Hold            `json:"holds"`
	Target   string            `json:"target,omitempty"`
	Deadline *deadline.Outlook `json:"deadline,omitempty"`
	// EndOfLife is that of its minor, where it is known.
	EndOfLife time.Time `json:"endOfLife,omitzero"`
	// GainedRisks are those that the edge of its last upgrade has gained since.
	GainedRisks []plan.Risk `json:"gainedRisks,omitempty"`
}

// Actions returns the writes of a pass, each rollout's in the order of applying.
func Actions(result *upgrade.Result) iter.Seq[Action] {
	return func(yield func(Action) bool) {
		for org, rollout := range rollouts(result) {
			for _, step := range rollout.Steps {
				if !yield(newAction(newPlace(org, rollout, step.Member), step)) {
					return
				}
			}
		}
	}
}

// Clusters returns the clusters that pass a filter. Each document is made when
// it is asked for, so that a large fleet's are never all in memory.
func Clusters(result *upgrade.Result, filter Filter) iter.Seq[Cluster] {
	return func(yield func(Cluster) bool) {
		for e := range entries(result) {
			if filter.passes(e.Standing) && !yield(e.cluster()) {
				return
			}
		}
	}
}

// entry is a standing with what surrounds it.
type entry struct {
	plan.Standing
	org      *upgrade.OrgResult
	rollout  *upgrade.RolloutResult
	steps    []upgrade.Step
	deadline *deadline.Outlook
}

func rollouts(result *upgrade.Result) iter.Seq2[*upgrade.OrgResult, *upgrade.RolloutResult] {
	return func(yield func(*upgrade.OrgResult, *upgrade.RolloutResult) bool) {
		for _, org := range result.Orgs {
			for _, rollout := range org.Rollouts {
				if !yield(org, rollout) {
					return
				}
			}
		}
	}
}

func entries(result *upgrade.Result) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for org, rollout := range rollouts(result) {
			steps := map[*plan.Member][]upgrade.Step{}
			for _, step := range rollout.Steps {
				steps[step.Member] = append(steps[step.Member], step)
			}
			for _, s := range rollout.Standings {
				if !yield(entry{Standing: s, org: org, rollout: rollout, steps: steps[s.Member], deadline: result.Deadline.Of(s.Member)}) {
					return
				}
			}
		}
	}
}

func (e entry) place() Place { return newPlace(e.org, e.rollout, e.Member) }

// Row is a cluster whose holds and details are worded only when they are asked for.
type Row struct {
	// Cluster has no Holds.
	Cluster
	Standing plan.Standing
	Settings plan.Settings
	entry    entry
}

// Rows returns every cluster of a pass.
func Rows(result *upgrade.Result) (rows []*Row) {
	for e := range entries(result) {
		rows = append(rows, &Row{Cluster: e.brief(), Standing: e.Standing, Settings: e.rollout.Settings, entry: e})
	}
	return rows
}

// Full returns the cluster with its holds.
func (r *Row) Full() Cluster { return r.entry.cluster() }

// Detail returns its explanation.
func (r *Row) Detail() Detail { return r.entry.detail() }

func (e entry) brief() Cluster {
	m := e.Member
	c := Cluster{Place: e.place(), Version: m.Version.String(), Sector: m.Policy.Sector, Channel: m.Channel, Status: e.Status}
	c.Reason, c.HeldBy = e.reason()
	c.Target, c.GainedRisks = m.Terms.Target.String(), m.GainedRisks()
	c.Deadline, c.EndOfLife = e.deadline, stamp(m.EndOfLife)
	return c
}

func (e entry) cluster() Cluster {
	c := e.brief()
	c.Holds = make([]Hold, len(e.Holds))
	for i, h := range e.Holds {
		c.Holds[i] = newHold(h, e.Member)
	}
	return c
}

func newPlace(org *upgrade.OrgResult, rollout *upgrade.RolloutResult, m *plan.Member) Place {
	id := rollout.ID
	return Place{Org: org.Org.Name, OrgID: id.OrgID, Env: id.Env, Rollout: id.Kind, Addon: id.Addon, Cluster: m.Name, ClusterID: m.ID,
		Provider: m.Traits.Provider, Stream: m.Traits.Stream}
}

func newAction(place Place, step upgrade.Step) Action {
	a := Action{
		Kind: step.Kind, Place: place, NodePool: step.Pool, From: step.From.String(), Version: step.Version.String(),
		At: stamp(step.At), Gate: step.Gate, Channel: step.Channel, UpgradeID: step.UpgradeID,
		Outcome: step.Outcome, Detail: step.Detail,
	}
	if step.Withdraws() {
		a.Cause, a.Why = step.Cause, step.Why
	}
	// Each kind has the fields that its write is defined by, and no others under those names.
	switch step.Kind {
	case plan.AgreeGate:
		a.NeededFor, a.Version, a.At = a.Version, "", time.Time{}
	case plan.UpgradeAddon, plan.CancelUpgrade:
		a.At = time.Time{}
	}
	return a
}

// stamp is a time as documents give it.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
