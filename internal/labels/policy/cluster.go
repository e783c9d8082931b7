package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"drover/internal/client/ocm"
	"drover/internal/lib/problem"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
)

// presets are aus-cli's. Its weekdays end on Thursday.
var presets = map[string]string{"weekdays": "* * * * 1-4", "anytime": "* * * * *"}

// Patch is a change to policies. A nil field stays as it is, and an empty one is removed.
type Patch struct {
	Schedule, SoakDays, Sector  *string
	Workloads, Mutexes, Blocked *List
	// Block and Unblock add to and take from the blocked versions.
	Block, Unblock List
	// Replace starts from no policy.
	Replace bool
}

func (p Patch) apply(before Labels) Labels {
	doc := policyOf("", before)
	if p.Replace || !desired.HasPolicy(before) {
		doc = Policy{}
	}
	c := &doc.Conditions
	take(&doc.Schedule, p.Schedule)
	take(&doc.Workloads, p.Workloads)
	take(&c.Sector, p.Sector)
	take(&c.Mutexes, p.Mutexes)
	take(&c.Blocked, p.Blocked)
	if p.SoakDays != nil {
		c.SoakDays = Days{Text: Scalar(*p.SoakDays), Missing: strings.TrimSpace(*p.SoakDays) == ""}
	}
	c.Blocked = without(union(c.Blocked, p.Block), p.Unblock)
	// This patch completes an edit that was cut short.
	if p.Schedule != nil && p.Sector != nil {
		c.Blocked = without(c.Blocked, List{EditHold})
	}
	return doc.onto(before)
}

func take[T any](into, from *T) {
	if from != nil {
		*into = *from
	}
}

func policyOf(name string, labels Labels) Policy {
	soak := strings.TrimSpace(labels[rollout.LabelSoakDays])
	return Policy{
		Name: name, Schedule: strings.TrimSpace(labels[rollout.LabelSchedule]), Workloads: items(labels[rollout.LabelWorkloads]),
		Conditions: Conditions{
			SoakDays: Days{Text: Scalar(soak), Missing: soak == ""}, Sector: strings.TrimSpace(labels[rollout.LabelSector]),
			Mutexes: items(labels[rollout.LabelMutexes]), Blocked: items(labels[rollout.LabelBlockedVersions]),
		},
	}
}

// onto replaces the six labels of a policy, and keeps all others.
func (p Policy) onto(before Labels) Labels {
	after := copyOf(before)
	if p.Schedule != strings.TrimSpace(before[rollout.LabelSchedule]) {
		putText(after, rollout.LabelSchedule, cmp.Or(presets[p.Schedule], p.Schedule))
	}
	putList(after, rollout.LabelWorkloads, p.Workloads)
	putText(after, rollout.LabelSector, p.Conditions.Sector)
	putList(after, rollout.LabelMutexes, p.Conditions.Mutexes)
	putList(after, rollout.LabelBlockedVersions, p.Conditions.Blocked)
	soak := ""
	if days := p.Conditions.SoakDays; !days.Missing {
		soak = plainDays(cmp.Or(string(days.Text), "0"))
	}
	if soak != plainDays(before[rollout.LabelSoakDays]) {
		putText(after, rollout.LabelSoakDays, soak)
	}
	return after
}

// clusterEditor collects the edits of clusters, and judges them with the scheduler's parser.
type clusterEditor struct {
	Plan
	snapshot Snapshot
	parser   *desired.Parser
	settings rollout.Settings
	result   []Policy
}

func (s Snapshot) editor() *clusterEditor {
	return &clusterEditor{snapshot: s, parser: desired.NewParser(), settings: s.settings(), result: []Policy{}}
}

func (e *clusterEditor) check(name string, labels Labels) problem.List {
	if !desired.HasPolicy(labels) {
		return nil
	}
	_, problems := e.parser.ClusterPolicy(name, labels, e.settings)
	return problems
}

func (e *clusterEditor) edit(c Cluster, after Labels) {
	if desired.HasPolicy(after) {
		e.result = append(e.result, policyOf(e.snapshot.reference(c), after))
	}
	if slices.Contains(items(after[rollout.LabelBlockedVersions]), EditHold) {
		e.warn(c.subject(), "an edit that was cut short still blocks every version; repeat it, or check the policy and unblock '%s'", EditHold)
	}
	problems, diff := e.check(c.Name, after), differences(c.Labels, after)
	if len(diff) == 0 {
		e.Unchanged++
		e.Problems = append(e.Problems, warnings(problems)...)
		return
	}
	e.Problems = append(e.Problems, problems...)
	if c.InFile && desired.HasPolicy(after) {
		e.fail(c.subject(), "upgradePolicyClusters gives it a policy already, and a second one in labels would make both invalid")
	}
	change := &Change{Cluster: c.Name, Differences: diff, Status: Planned, owner: ocm.Owner{SubscriptionID: c.SubscriptionID}}
	change.ClusterID, change.Sector = c.ID, cmp.Or(after[rollout.LabelSector], c.Labels[rollout.LabelSector])
	if from, to := policyOf("", c.Labels).Conditions.Sector, policyOf("", after).Conditions.Sector; from != to {
		change.leaves, change.enters = from, to
	}
	change.steps = e.clusterSteps(c.Labels, after, diff)
	e.Changes = append(e.Changes, change)
}

func (e *clusterEditor) finish() Plan {
	e.Result = e.result
	return e.Plan
}

// Policies returns the policies of those clusters that have one, and warns of the invalid ones.
func (s Snapshot) Policies(clusters []Cluster) ([]Policy, problem.List) {
	e := s.editor()
	for _, c := range clusters {
		e.edit(c, c.Labels)
	}
	return e.result, e.Problems
}

// SetPolicies gives each named cluster exactly its policy. Other clusters stay as they are.
func (s Snapshot) SetPolicies(policies []Policy) Plan {
	e, seen := s.editor(), map[string]bool{}
	for i, p := range policies {
		switch c, err := s.find(p.Name); {
		case p.Name == "":
			e.fail("", "policy %d of the input has no name", i+1)
		case err != nil:
			e.fail("", "%v", err)
		case seen[c.SubscriptionID]:
			e.fail(c.subject(), "the input has two policies for it")
		default:
			seen[c.SubscriptionID] = true
			e.set(c, p.onto(c.Labels))
		}
	}
	return e.finish()
}

// set keeps a policy that is emptied from passing as a deletion.
func (e *clusterEditor) set(c Cluster, after Labels) {
	if !desired.HasPolicy(after) {
		e.fail(c.subject(), "a policy needs a schedule, a workload and a soak time")
		return
	}
	e.edit(c, after)
}

// PatchPolicies makes one change to each of the clusters.
func (s Snapshot) PatchPolicies(clusters []Cluster, patch Patch) Plan {
	e := s.editor()
	for _, c := range clusters {
		after := patch.apply(c.Labels)
		e.set(c, after)
		blocked := items(c.Labels[rollout.LabelBlockedVersions])
		for _, absent := range without(patch.Unblock, blocked) {
			e.warn(c.subject(), "%#q is not among its blocked versions", absent)
		}
	}
	return e.finish()
}

// DeletePolicies removes every upgrade label of the clusters, gate approvals included.
func (s Snapshot) DeletePolicies(clusters []Cluster) Plan {
	e := s.editor()
	for _, c := range clusters {
		after := copyOf(c.Labels)
		maps.DeleteFunc(after, func(key, _ string) bool { return strings.HasPrefix(key, rollout.LabelPrefix) })
		e.edit(c, after)
	}
	return e.finish()
}
