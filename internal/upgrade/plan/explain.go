package plan

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/version"
)

// Status sums up where a member stands.
type Status string

// The statuses, as JSON plans name them.
const (
	UpToDate Status = "up-to-date"
	Waiting  Status = "waiting"
	// Booking means that this plan books an upgrade, or starts the role job before one.
	Booking   Status = "booking"
	Scheduled Status = "scheduled"
	Upgrading Status = "upgrading"
	// Stuck is an upgrade that is past its time limit.
	Stuck Status = "stuck"
	// Failed is an upgrade that is still listed after it has failed.
	Failed   Status = "failed"
	Invalid  Status = "invalid"
	NotReady Status = "not-ready"
	Unknown  Status = "unknown"
	// Absent is for a cluster that is named but takes no part.
	Absent Status = "absent"
)

// Standing is why a member does what it does in this pass.
type Standing struct {
	Member *Member
	Status Status
	// Holds are those on the member, then those on each newer version, newest first.
	Holds []Hold
	// Candidates are the newer versions, and the control plane's while a pool lags; oldest first.
	Candidates []Candidate
}

// Candidate is a version that a member could move to.
type Candidate struct {
	Version version.Version
	// Soaked is the lowest soak among the member's workloads, inherited days included.
	Soaked float64
	// Needed is the policy's soak in days, or less where the version is expedited.
	Needed float64
	// Blocked is also set where it is halted.
	Blocked bool
}

// Explain is Decide with a standing for every member, unless only brakes apply.
func Explain(r *Rollout, now time.Time) Decision { return newPass(r, now).explain() }

// Sketch is a quicker Explain: of a member that waits for room, it judges no version.
func Sketch(r *Rollout, now time.Time) Decision {
	p := newPass(r, now)
	p.brief = true
	return p.explain()
}

func (p *pass) explain() Decision {
	p.decide()
	members := p.actors(byName)
	for _, m := range members {
		p.Violations = append(p.Violations, p.violations(m)...)
	}
	if p.OnlyBrakes {
		return p.Decision
	}
	booked := map[*Member]bool{}
	for _, a := range p.Actions {
		booked[a.Member] = booked[a.Member] || a.Occupies()
	}
	p.Standings = make([]Standing, 0, len(members))
	for _, m := range members {
		p.Standings = append(p.Standings, p.standing(m, booked[m]))
	}
	noteQueues(p.Standings)
	return p.Decision
}

func (p *pass) standing(m *Member, booked bool) Standing {
	p.draft = p.draft[:0]
	status := p.status(m, booked, &p.draft)
	var candidates []Candidate
	if skipVersions := p.brief && (booked || slices.ContainsFunc(p.draft, Hold.Queues)); !skipVersions {
		p.refusalHolds(m, &p.draft)
		p.versionHolds(m, &p.draft)
		if status == Waiting {
			p.leadWithApproval(m, p.draft)
		}
		candidates = p.candidates(m)
	}
	s := NewStanding(m, status, append(holds(nil), p.draft...)...)
	s.Candidates = candidates
	return s
}

// status also lists the holds on the member as a whole.
func (p *pass) status(m *Member, booked bool, why *holds) Status {
	status := p.condition(m, why)
	switch {
	case status != "":
	case booked:
		status = Booking
	case m.Behind():
		status = Waiting
		p.turnHolds(m, why)
	case m.busy(p.now) || m.Running().Less(m.Version):
		status = Waiting
		m.unrestricted(why)
		m.workerHolds(why)
	default:
		status = UpToDate
		m.unrestricted(why)
	}
	if m.FailedChecks() && !booked && !m.engaged(p.now) {
		status, *why = Failed, append(m.proofHolds(), *why...)
	}
	return status
}

// versionHolds lists what keeps a member from each newer version, newest first.
func (p *pass) versionHolds(m *Member, why *holds) {
	if m.Invalid != "" {
		return
	}
	for _, v := range slices.Backward(m.Available) {
		p.eligible(m, v, why)
		p.requirementHolds(m, v, why)
		*why = append(*why, m.checkHolds(v)...)
	}
}

// turnHolds lists what keeps a member from starting, whichever version it would take.
func (p *pass) turnHolds(m *Member, why *holds) {
	p.released(m, why)
	m.unrestricted(why)
	m.preflightHolds(why)
	pool := m.LaggingPool()
	poolDue := pool != nil && p.poolHolds(m, pool, why)
	p.room.has(m, why)
	switch {
	case poolDue:
		why.add(Hold{Reason: HoldPoolsFirst, Pool: pool.ID, Lowest: pool.Version})
		p.poolTimeHolds(m, why)
	case p.hasFastLane(m):
		// The schedule and the freezes then differ from version to version.
		for _, v := range slices.Backward(m.Available) {
			p.timeHolds(m, v, why)
		}
	default:
		p.timeHolds(m, version.Version{}, why)
	}
}

// timeHolds lists the freezes and the schedule, for one version or, with none, for the member.
func (p *pass) timeHolds(m *Member, v version.Version, why *holds) {
	first := len(*why)
	p.thawed(m, v, why)
	if slot, near := p.slotFor(m, v); !near && len(m.Available) > 0 {
		why.add(m.scheduleHold(m.Traits.Books, slot))
	}
	for i := first; i < len(*why); i++ {
		(*why)[i].Version = v
	}
}

// poolTimeHolds is timeHolds for a member whose node pool is due. A pool that does not wait for the schedule leaves that to the control plane.
func (p *pass) poolTimeHolds(m *Member, why *holds) {
	p.poolUnfrozen(m, version.Version{}, version.Version{}, why)
	kind := UpgradeNodePool
	slot, near := p.poolSlot(m)
	if !m.PoolsWait() && len(m.Available) > 0 {
		kind = m.Traits.Books
		slot, near = p.slot(m)
	}
	if !near {
		why.add(m.scheduleHold(kind, slot))
	}
}

func (p *pass) refusalHolds(m *Member, why *holds) {
	if job := m.FailedRoleJob(p.now); job != nil {
		why.add(Hold{Reason: HoldRoleJobFailed, Job: job, Until: job.Started.Add(roleJobLife)})
	}
	for _, r := range m.Memory.Refusals {
		if p.now.Before(r.Until) {
			detail := fmt.Sprintf("the last %s failed (%d in a row): %s", r.Of, r.Count, r.Reason)
			why.add(Hold{Reason: HoldRefused, Until: r.Until, Detail: detail})
		}
	}
}

func (p *pass) candidates(m *Member) []Candidate {
	versions := m.Available
	if m.LaggingPool() != nil {
		versions = append([]version.Version{m.Version}, versions...)
	}
	candidates := make([]Candidate, len(versions))
	for i, v := range versions {
		need := p.demand(m, v)
		candidates[i] = Candidate{Version: v, Needed: need.days, Blocked: !p.unblocked(m, v, nil)}
		for j, w := range m.Policy.Workloads {
			if days := p.days(need, v, w); j == 0 || days < candidates[i].Soaked {
				candidates[i].Soaked = days
			}
		}
	}
	return candidates
}

// soakers returns the members that are adding to a version's soak for a workload.
func (p *pass) soakers(v version.Version, workload string) []*Member {
	if p.earning == nil {
		p.earning = map[versionWorkload][]*Member{}
	}
	key := versionWorkload{v.String(), workload}
	found, known := p.earning[key]
	if !known {
		for _, m := range p.Members {
			if m.Version.String() == key.version && m.Earning() && slices.Contains(m.Policy.Workloads, workload) {
				found = append(found, m)
			}
		}
		slices.SortFunc(found, byName)
		p.earning[key] = slices.Clip(found)
	}
	return p.earning[key]
}

type versionWorkload struct {
	version, workload string
}

// NewStanding returns a member's standing, with holds that can be put into words.
func NewStanding(m *Member, status Status, why ...Hold) Standing {
	for i := range why {
		why[i].Authority = m.Traits.Authority
	}
	return Standing{Member: m, Status: status, Holds: slices.Clip(why)}
}
