package report

import (
	"cmp"
	"maps"
	"slices"

	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// Summary counts a whole pass, whatever a Filter shows of it.
type Summary struct {
	Organizations int `json:"organizations"`
	// Clusters and Statuses count each cluster once, and Addons and AddonStatuses each add-on of each cluster.
	Clusters      int                     `json:"clusters"`
	Statuses      map[plan.Status]int     `json:"statuses"`
	Addons        int                     `json:"addons"`
	AddonStatuses map[plan.Status]int     `json:"addonStatuses"`
	Actions       int                     `json:"actions"`
	Outcomes      map[upgrade.Outcome]int `json:"outcomes"`
	// Incomplete names the organizations of which some or all could not be read or planned.
	Incomplete []string `json:"incomplete"`
	Errors     int      `json:"errors"`
	Warnings   int      `json:"warnings"`

	// fleets counts those of Organizations that are fleets.
	fleets int
}

// Summarize counts a pass.
func Summarize(result *upgrade.Result) Summary {
	s := Summary{
		Organizations: len(result.Orgs), Incomplete: []string{},
		Statuses: map[plan.Status]int{}, AddonStatuses: map[plan.Status]int{}, Outcomes: map[upgrade.Outcome]int{},
	}
	for _, org := range result.Orgs {
		if org.Problems.Failed() || slices.ContainsFunc(org.Rollouts, func(r *upgrade.RolloutResult) bool { return r.Stopped }) {
			s.Incomplete = append(s.Incomplete, org.Org.Name)
		}
		if org.Org.IsFleet {
			s.fleets++
		}
		s.countMembers(org)
	}
	for _, rollout := range rollouts(result) {
		s.Actions += len(rollout.Steps)
		for _, step := range rollout.Steps {
			s.Outcomes[step.Outcome]++
		}
	}
	problems := result.AllProblems()
	s.Errors = len(problems.Errors())
	s.Warnings = len(problems) - s.Errors
	return s
}

func (s *Summary) countMembers(org *upgrade.OrgResult) {
	// A cluster with a policy in both its labels and a file stands in two rollouts.
	counted := map[string]bool{}
	for _, rollout := range org.Rollouts {
		for _, standing := range rollout.Standings {
			id := cmp.Or(standing.Member.ID, standing.Member.Name)
			switch {
			case rollout.ID.Addon != "":
				s.Addons++
				s.AddonStatuses[standing.Status]++
			case !counted[id]:
				counted[id] = true
				s.Clusters++
				s.Statuses[standing.Status]++
			}
		}
	}
}

// Statuses returns every status, in the order that totals give them.
func Statuses() []plan.Status {
	return []plan.Status{
		plan.Booking, plan.Scheduled, plan.Upgrading, plan.Stuck, plan.Failed, plan.Waiting, plan.UpToDate,
		plan.Invalid, plan.NotReady, plan.Unknown, plan.Absent,
	}
}

// Sectors returns the sectors that the pass's rollouts declare or their clusters name.
func Sectors(result *upgrade.Result) []string {
	names := map[string]bool{}
	for _, rollout := range rollouts(result) {
		for name := range rollout.Settings.Sectors {
			names[name] = true
		}
		for _, s := range rollout.Standings {
			names[s.Member.Policy.Sector] = true
		}
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// Filter narrows a list of clusters. An empty field lets all pass.
type Filter struct {
	Sectors  []string
	Statuses []plan.Status
	// All adds the clusters that are not covered, whatever the other fields say.
	All bool
}

func (f Filter) passes(s plan.Standing) bool {
	return (len(f.Sectors) == 0 || slices.Contains(f.Sectors, s.Member.Policy.Sector)) &&
		(len(f.Statuses) == 0 || slices.Contains(f.Statuses, s.Status))
}
