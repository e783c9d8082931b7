package web

import (
	"cmp"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// forPeople are the holds that only a person can end, the gravest first.
var forPeople = []plan.Reason{
	plan.HoldBrakeUnreadable, plan.HoldStuck, plan.HoldHalted, plan.HoldCheck, plan.HoldIdentity,
	plan.HoldApproval, plan.HoldGate, plan.HoldRisk,
}

type waitingPage struct {
	At time.Time `json:"at"`
	// Complete is false where more may wait than is listed.
	Complete bool         `json:"complete"`
	Waiting  []*matter    `json:"waiting"`
	Problems problem.List `json:"problems"`
	Pager    pager        `json:"-"`
}

// matter is one thing that waits for a person, with all the clusters of an organization that it holds.
type matter struct {
	Reason   plan.Reason   `json:"reason"`
	Message  string        `json:"message"`
	Org      string        `json:"org"`
	OrgID    string        `json:"orgId"`
	Sector   string        `json:"sector,omitempty"`
	Addon    string        `json:"addon,omitempty"`
	Version  string        `json:"version,omitempty"`
	Since    time.Time     `json:"since,omitzero"`
	Clusters []heldCluster `json:"clusters"`
	Evidence []finding     `json:"evidence"`
	// Orders are those that would answer it.
	Orders []proposal `json:"orders"`
}

type heldCluster struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
}

type finding struct {
	Name string `json:"name"`
	Text string `json:"text"`
	URL  string `json:"url,omitempty"`
}

// FirstClusters are as many as the page names.
func (m *matter) FirstClusters() []heldCluster { return m.Clusters[:min(len(m.Clusters), 12)] }

func (m *matter) note(name, text, url string) {
	if f := (finding{name, text, url}); text != "" && !slices.Contains(m.Evidence, f) {
		m.Evidence = append(m.Evidence, f)
	}
}

// matters gathers the sightings of each.
type matters struct {
	all   []*matter
	byKey map[[6]string]*matter
}

// add counts a cluster for the matter that is like this one, and returns that.
func (l *matters) add(like matter, member *plan.Member) (m *matter, first bool) {
	key := [6]string{string(like.Reason), like.Message, like.OrgID, like.Sector, like.Addon, like.Version}
	m, seen := l.byKey[key]
	if !seen {
		m = &like
		m.Evidence, m.Orders = []finding{}, []proposal{}
		l.byKey[key], l.all = m, append(l.all, m)
	}
	m.Clusters = append(m.Clusters, heldCluster{member.Name, member.ID})
	return m, !seen
}

func (s *site) waiting(q *request) (any, error) {
	list := matters{all: []*matter{}, byKey: map[[6]string]*matter{}}
	for h := range halts(q.Result) {
		if q.inOrg(h.org.Org.Name, h.org.Org.ID) {
			list.addHalt(h)
		}
	}
	for _, row := range q.rows {
		for _, h := range row.Standing.Holds {
			if q.inOrg(row.Org, row.OrgID) && needsPerson(row, h) {
				list.addHold(q, row, h)
			}
		}
	}
	slices.SortStableFunc(list.all, func(a, b *matter) int {
		return cmp.Or(slices.Index(forPeople, a.Reason)-slices.Index(forPeople, b.Reason), a.Since.Compare(b.Since))
	})
	page := &waitingPage{At: q.Result.At, Waiting: list.all, Problems: append(problem.List{}, q.Problems.Errors()...)}
	page.Complete = len(q.Result.Orgs) > 0 && q.Result.Complete() && len(page.Problems)+len(q.Caveats.Old)+len(q.Caveats.Failing) == 0
	if org := q.Param("org"); org != "" && page.Complete && !slices.ContainsFunc(q.Result.Orgs, func(o *upgrade.OrgResult) bool { return q.inOrg(o.Org.Name, o.Org.ID) }) {
		return nil, refusal{http.StatusNotFound, fmt.Sprintf("There is no organization or fleet %q here%s.", org, problem.Hint(org, q.Orgs))}
	}
	if !q.api {
		page.Waiting, page.Pager = paged(q, page.Waiting)
	}
	return page, nil
}

// needsPerson leaves halts aside, which also hold the clusters that are busy with something else.
func needsPerson(row *report.Row, h plan.Hold) bool {
	switch h.Reason {
	case plan.HoldHalted:
		return false
	case plan.HoldApproval:
		return h.Leads
	case plan.HoldCheck:
		return h.Check.Result == plan.Fail || h.Check.Result == plan.Unanswered
	case plan.HoldRisk:
		if row.HeldBy != h.Reason {
			return false
		}
	}
	return slices.Contains(forPeople, h.Reason) && !candidateOf(row, h.Version).Blocked
}

func candidateOf(row *report.Row, v version.Version) plan.Candidate {
	if i := slices.IndexFunc(row.Standing.Candidates, func(c plan.Candidate) bool { return c.Version.Equal(v) }); i >= 0 {
		return row.Standing.Candidates[i]
	}
	return plan.Candidate{}
}

func (l *matters) addHold(q *request, row *report.Row, h plan.Hold) {
	like := matter{Reason: h.Reason, Message: h.Message(), Org: row.Org, OrgID: row.OrgID, Addon: row.Addon, Version: h.Version.String(), Since: h.Since}
	if h.Reason == plan.HoldApproval {
		like.Sector = row.Sector
	}
	if h.Reason == plan.HoldStuck || h.Reason == plan.HoldIdentity {
		like.Message = row.Label() + ": " + like.Message
	}
	m, first := l.add(like, row.Standing.Member)
	if h.Reason == plan.HoldApproval {
		m.addApproval(q, row, h, first)
		return
	}
	for _, risk := range h.Risks {
		m.note("Risk "+risk.Name, cmp.Or(risk.Message, "no description"), risk.URL)
	}
	if !first {
		return
	}
	wholeOrg := brake.Selector{Orgs: []string{row.Org}}
	switch h.Reason {
	case plan.HoldStuck:
		m.Version = h.Upgrade.Version.String()
		m.note("Waiting for it", plan.Names(h.Members), "")
		m.Orders = []proposal{{Kind: brake.OrderSkip, Match: only(row.Place)}, {brake.OrderHalt, m.Version, row.Addon, wholeOrg}}
	case plan.HoldIdentity:
		m.Orders = []proposal{{Kind: brake.OrderAccept, Match: only(row.Place)}}
	case plan.HoldCheck:
		m.Version, m.Since = h.Check.Version.String(), h.Check.Since
		m.note("Check", h.Check.String(), h.Check.URL)
		if h.Check.When != brake.Before && h.Check.Result == plan.Fail {
			m.Orders = []proposal{{brake.OrderResume, m.Version, row.Addon, wholeOrg}}
		}
	}
	m.note("What to do", h.Advice(plan.Place{Kind: row.Rollout, Org: row.Org, Cluster: row.Place.Cluster, Addon: row.Addon}), "")
}

// addApproval gathers what an approver would want to know, from each cluster that asks.
func (m *matter) addApproval(q *request, row *report.Row, h plan.Hold, first bool) {
	member := row.Standing.Member
	if first {
		m.note("Approved by", cmp.Or(h.Detail, "nobody yet"), "")
		m.note("Runs on", q.runsOn(row, h.Version), "")
		m.Orders = []proposal{{brake.OrderApprove, m.Version, row.Addon, brake.Selector{Orgs: []string{row.Org}, Sectors: names(row.Sector)}}}
	}
	if row.Sector == "" && len(m.Clusters) <= mostNamed {
		// No selector means the clusters without a sector.
		m.Orders[0].Match.Clusters = append(m.Orders[0].Match.Clusters, only(row.Place).Clusters...)
	}
	c := candidateOf(row, h.Version)
	m.note("Soak", fmt.Sprintf("%g cluster-days, of %g needed", report.RoundDown(c.Soaked), c.Needed), "")
	for _, check := range member.Terms.ChecksOf(brake.Before) {
		i := slices.IndexFunc(member.Memory.Checks, func(run plan.CheckRun) bool { return run.Name == check.Name && run.Version.Equal(h.Version) })
		if i < 0 {
			m.note("Check", check.Name+" is still to be asked, before the booking", "")
		} else {
			m.note("Check", member.Memory.Checks[i].String(), member.Memory.Checks[i].URL)
		}
	}
	for _, risk := range member.RisksOf(h.Version) {
		m.note("Risk "+risk.Name, cmp.Or(risk.Message, "no description"), risk.URL)
	}
}

// runsOn names the clusters beside this one that have the version already.
func (s *snapshot) runsOn(asking *report.Row, v version.Version) string {
	var members []*plan.Member
	for _, row := range s.rows {
		if row.OrgID == asking.OrgID && row.Addon == asking.Addon && row.Stream == asking.Stream && row.Standing.Member.Version.Equal(v) {
			members = append(members, row.Standing.Member)
		}
	}
	if len(members) == 0 {
		return "no cluster of " + asking.Org + " at present"
	}
	return term.Count(len(members), "cluster") + ": " + plan.Names(members)
}

// heldByHalt is one halt as it holds one member.
type heldByHalt struct {
	plan.Halt
	org    *upgrade.OrgResult
	addon  string
	member *plan.Member
}

func halts(result *upgrade.Result) iter.Seq[heldByHalt] {
	return func(yield func(heldByHalt) bool) {
		for _, org := range result.Orgs {
			for _, r := range org.Rollouts {
				if !yieldHalts(org, r, yield) {
					return
				}
			}
		}
	}
}

func yieldHalts(org *upgrade.OrgResult, r *upgrade.RolloutResult, yield func(heldByHalt) bool) bool {
	for _, doubt := range r.Doubts(org.At) {
		for _, m := range doubt.Members {
			if !m.Running().Less(doubt.Version) {
				continue
			}
			for _, h := range r.HaltsOf(m, doubt.Version, org.At) {
				if !yield(heldByHalt{h, org, r.ID.Addon, m}) {
					return false
				}
			}
		}
	}
	return true
}

// source is "" for a halt of drover's own.
func (h heldByHalt) source() string {
	if h.Order == nil {
		return ""
	}
	return h.Order.Source()
}

func (h heldByHalt) resume() proposal {
	return proposal{brake.OrderResume, h.Version.String(), h.addon, h.Scope(h.org.Org.Name)}
}

func (l *matters) addHalt(h heldByHalt) {
	message := plan.Hold{Reason: plan.HoldHalted, Version: h.Version, Halt: &h.Halt}.Message()
	m, first := l.add(matter{
		Reason: plan.HoldHalted, Message: message, Org: h.org.Org.Name, OrgID: h.org.Org.ID, Addon: h.addon, Version: h.Version.String(), Since: h.Since,
	}, h.member)
	if first {
		m.Orders = []proposal{h.resume()}
		m.note("What to do", "wait for a later release, or resume this one once the cause is understood", "")
	}
}
