package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/pyregex"
	"drover/internal/policy/brake"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// Explanation is everything about one cluster, or several of one name.
type Explanation struct {
	At time.Time `json:"at"`
	// Clusters has an entry for each rollout that the cluster is in.
	Clusters []Detail     `json:"clusters"`
	Problems problem.List `json:"problems"`
}

// Detail is a Cluster with its policy, and with advice on each hold.
type Detail struct {
	Cluster
	Hosted    bool       `json:"hosted"`
	Policy    Policy     `json:"policy"`
	NodePools []NodePool `json:"nodePools"`
	// HealthErrors are the enforced ones, which stop the cluster's soak.
	HealthErrors []string `json:"healthErrors"`
	// Candidates are the versions that it could move to, newest first.
	Candidates []Candidate `json:"candidates"`
	Actions    []Action    `json:"actions"`
	// Orders are the approvals, expedites and skips that matter to it now.
	Orders []brake.Order `json:"orders"`
	// Route is set where it has a target ahead.
	Route *Route `json:"route,omitempty"`

	traits *plan.Traits
}

// Policy is what the cluster's owner and its organization declared.
type Policy struct {
	Workloads          []string `json:"workloads"`
	Schedule           string   `json:"schedule"`
	SoakDays           int      `json:"soakDays"`
	SectorDependsOn    []string `json:"sectorDependsOn"`
	SectorLimit        string   `json:"sectorLimit,omitempty"`
	Mutexes            []string `json:"mutexes"`
	BlockedVersions    []string `json:"blockedVersions"`
	OrgBlockedVersions []string `json:"orgBlockedVersions"`
	GateApprovals      []string `json:"gateApprovals"`
	InheritsFrom       []string `json:"inheritsFrom"`
	Timezone           string   `json:"timezone"`
	// Rules are the settings that rollout rules give it.
	Rules []string `json:"rules"`
}

// NodePool is a pool of a hosted cluster.
type NodePool struct {
	ID      string `json:"id"`
	Version string `json:"version"`
}

// Candidate is a version that a cluster, or its lagging node pools, could move to.
type Candidate struct {
	Version string `json:"version"`
	// SoakedDays is the lowest soak among the cluster's workloads, inherited days included.
	SoakedDays float64 `json:"soakedDays"`
	Blocked    bool    `json:"blocked"`
	// Risks are the known ones, accepted or not.
	Risks []plan.Risk `json:"risks,omitempty"`
}

// Explain finds a cluster by name, bare name, id, external id or org/name. If there is none, Problems says so.
func Explain(result *upgrade.Result, name string) Explanation {
	doc := Explanation{At: stamp(result.At), Clusters: []Detail{}, Problems: result.AllProblems()}
	for e := range entries(result) {
		if name != "" && slices.Contains(e.names(), name) {
			doc.Clusters = append(doc.Clusters, e.detail())
		}
	}
	if len(doc.Clusters) == 0 {
		doc.Problems = append(doc.Problems, unknownCluster(result, name))
	}
	return doc
}

func (e entry) names() []string {
	m := e.Member
	org := e.org.Org.Name + "/"
	return []string{m.Name, m.ID, m.ShortName, m.ExternalID, org + m.Name, org + cmp.Or(m.ShortName, m.Name), e.rollout.ID.OrgID + "/" + m.Name}
}

// MayName reports whether Explain could take a name for the member, whatever its organization.
func MayName(name string, m *plan.Member) bool {
	withoutOrg := func(own string) bool { return own != "" && (name == own || strings.HasSuffix(name, "/"+own)) }
	return slices.ContainsFunc([]string{m.Name, m.ShortName, m.ID, m.ExternalID}, withoutOrg)
}

func unknownCluster(result *upgrade.Result, name string) problem.Problem {
	known := map[string]bool{}
	var namesakes []string
	for e := range entries(result) {
		m, org := e.Member, e.org.Org.Name
		if bare := path.Base(m.Name); name == bare || name == org+"/"+bare {
			namesakes = append(namesakes, m.Name)
		}
		switch strings.Count(name, "/") {
		case 0:
			known[cmp.Or(m.ShortName, m.Name)] = true
		case strings.Count(m.Name, "/"):
			known[m.Name] = true
		default:
			known[org+"/"+m.Name] = true
		}
	}
	if len(namesakes) > 0 {
		return problem.Problem{Message: upgrade.Ambiguous(name, namesakes)}
	}
	text := fmt.Sprintf("no cluster %q has an upgrade policy", name)
	if result.Problems.Failed() || len(Summarize(result).Incomplete) > 0 {
		text = fmt.Sprintf("no cluster %q is among those that could be read", name)
	}
	return problem.Problem{Message: text + problem.Hint(name, slices.Collect(maps.Keys(known)))}
}

func (e entry) detail() Detail {
	m := e.Member
	d := Detail{
		Cluster: e.cluster(), Hosted: m.Hosted, traits: &m.Traits, Policy: e.policy(), HealthErrors: append([]string{}, m.Unhealthy...),
		NodePools: []NodePool{}, Candidates: []Candidate{}, Actions: []Action{}, Orders: []brake.Order{},
	}
	for _, o := range m.Terms.Orders {
		if listedAs(*o.Order, m, d.Addon) != "" && !o.Expired(e.org.At) {
			d.Orders = append(d.Orders, *o.Order)
		}
	}
	at := plan.Place{Kind: d.Rollout, Org: d.Org, Cluster: m.Name, Addon: d.Addon}
	for i, h := range e.Holds {
		// Nobody should be told how to speed up a version that is blocked.
		blocked := slices.ContainsFunc(e.Holds, func(other plan.Hold) bool { return other.Stops() && other.Version.Equal(h.Version) })
		if !blocked || h.Stops() {
			d.Holds[i].Advice = h.Advice(at)
		}
	}
	for _, pool := range m.Pools.Value {
		d.NodePools = append(d.NodePools, NodePool{ID: pool.ID, Version: pool.Version.String()})
	}
	for _, c := range slices.Backward(e.Candidates) {
		d.Candidates = append(d.Candidates, Candidate{Version: c.Version.String(), SoakedDays: RoundDown(c.Soaked), Blocked: c.Blocked, Risks: m.RisksOf(c.Version)})
	}
	d.Route = e.route()
	for _, step := range e.steps {
		d.Actions = append(d.Actions, newAction(d.Place, step))
	}
	return d
}

func (e entry) policy() Policy {
	own, settings := e.Member.Policy, e.rollout.Settings
	sector := settings.Sectors[own.Sector]
	p := Policy{
		Workloads: append([]string{}, own.Workloads...), SoakDays: own.SoakDays,
		SectorDependsOn: append([]string{}, sector.DependsOn...), Mutexes: append([]string{}, own.Mutexes...),
		BlockedVersions: patterns(own.Blocked), OrgBlockedVersions: patterns(settings.Blocked),
		GateApprovals: append([]string{}, own.GateApprovals...), InheritsFrom: []string{}, Timezone: e.Member.Zone().String(), Rules: ruleLines(e.Member.Terms),
	}
	if own.Schedule != nil {
		p.Schedule = own.Schedule.String()
	}
	if sector.Limit != nil {
		p.SectorLimit = sector.Limit.String()
	}
	for _, publisher := range e.rollout.Publishers {
		p.InheritsFrom = append(p.InheritsFrom, publisher.Name)
	}
	p.InheritsFrom = slices.Compact(p.InheritsFrom)
	return p
}

func patterns(list []*pyregex.Pattern) []string {
	texts := make([]string, len(list))
	for i, p := range list {
		texts[i] = p.String()
	}
	return texts
}
