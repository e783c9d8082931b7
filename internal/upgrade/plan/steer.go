package plan

import (
	"cmp"
	"fmt"
	"slices"

	"drover/internal/lib/version"
	"drover/internal/upgrade/route"
)

// Steering takes the clusters of a workload to their target over the same versions. Whoever goes first picks a hop
// that those behind can follow, and stays on it until they have their soak; see stay.go. The others take the same hop.

// open reports whether nothing keeps the member from a version for good.
func (p *pass) open(m *Member, v version.Version) bool {
	return p.unblocked(m, v, nil) && p.riskFree(m, v, nil)
}

// advances reports whether a hop brings the member nearer to its target. Without a graph, that is a guess.
func (p *pass) advances(m *Member, v version.Version) bool {
	if routes := p.routesOf(m); routes != nil {
		before, hadRoute := routes.Hops(m.Version)
		after, hasRoute := routes.Hops(v)
		if hadRoute || hasRoute {
			return hasRoute && (!hadRoute || after < before)
		}
	}
	place := m.Terms.Target.Place(v)
	return place == 0 || place < 0 && v.Minor() != m.Version.Minor()
}

// trodden reports whether a cluster of one of the member's workloads has run a version, or is booked for it.
func (p *pass) trodden(m *Member, v version.Version) bool {
	return slices.ContainsFunc(m.Policy.Workloads, func(w string) bool { return p.soak(v, w) > 0 || p.occupied(v, w) })
}

// preference is what speaks for a hop towards the target, the weightiest first.
type preference struct {
	expedited, advances, trodden int
	// stranded counts the versions behind from which others could not follow, and rank is the route's.
	stranded, rank int
}

func (p *pass) preferenceFor(m *Member, v version.Version) (pref preference) {
	pref.expedited = one(p.expedite(m, v) != nil)
	if m.Terms.Target.Place(v) > 0 {
		return pref
	}
	routes := p.routesOf(m)
	if p.advances(m, v) {
		pref.advances, pref.trodden = 1, one(p.trodden(m, v))
	}
	if routes != nil && pref.advances == 1 {
		pref.stranded, pref.rank = p.stranded(m, v), routes.Rank(v)
	} else if routes != nil && p.shutOut(m) != nil {
		// The patch that it takes meanwhile is their way in.
		pref.stranded = p.stranded(m, v)
	}
	return pref
}

// steeredOrder is inOrder for a member with a target ahead.
func (p *pass) steeredOrder(m *Member) []version.Version {
	prefs := make(map[version.Version]preference, len(m.Available))
	for _, v := range m.Available {
		prefs[v] = p.preferenceFor(m, v)
	}
	return slices.SortedStableFunc(slices.Values(m.Available), func(v, other version.Version) int {
		a, b := prefs[v], prefs[other]
		return cmp.Or(a.expedited-b.expedited, a.advances-b.advances, a.trodden-b.trodden, b.stranded-a.stranded, b.rank-a.rank)
	})
}

// follower is the clusters of a workload that stand on one version, and take only what others have soaked.
type follower struct {
	version version.Version
	routes  *route.Routes
	// first stands for them all.
	first *Member
	// within are that version, and those that it leads to over versions which have been run.
	within []version.Version
}

func (p *pass) followersOf(workload string) []*follower {
	followers, known := p.followers[workload]
	if known {
		return followers
	}
	for _, m := range p.Members {
		if !m.Steered() || m.Invalid != "" || !m.needsSoak() || !slices.Contains(m.Policy.Workloads, workload) || m.Skip(p.now) != nil {
			continue
		}
		routes := p.routesOf(m)
		same := func(f *follower) bool { return f.routes == routes && f.version.Equal(m.Version) }
		if routes != nil && !slices.ContainsFunc(followers, same) {
			followers = append(followers, p.newFollower(m, routes, workload))
		}
	}
	p.followers[workload] = followers
	return followers
}

func (m *Member) needsSoak() bool {
	need := m.usualDemand()
	return need.days > 0 || need.age > 0 || need.clusters > 0
}

func (p *pass) newFollower(m *Member, routes *route.Routes, workload string) *follower {
	f := &follower{version: m.Version, routes: routes, first: m, within: []version.Version{m.Version}}
	for _, v := range m.Graph.Releases() {
		if m.Version.Less(v) && (p.soak(v, workload) > 0 || p.occupied(v, workload)) && f.reaches(v) && p.unblocked(m, v, nil) {
			f.within = append(f.within, v)
		}
	}
	return f
}

func (f *follower) reaches(v version.Version) bool {
	return slices.ContainsFunc(f.within, func(from version.Version) bool { return f.routes.Open(from, v) })
}

// stranded counts the followers that would have no way to a version.
func (p *pass) stranded(m *Member, v version.Version) (count int) {
	for _, w := range m.Policy.Workloads {
		for _, f := range p.followersOf(w) {
			count += one(f.version.Less(v) && !f.reaches(v))
		}
	}
	return count
}

// shutOut returns followers of a canary that have no way into its minor, as when the edge that it took has since gained a risk.
// They cannot skip a minor, so they depend on the canary to soak a later patch of it.
func (p *pass) shutOut(m *Member) *follower {
	if m.needsSoak() || !m.GivesEvidence(p.Watch) {
		return nil
	}
	minor := m.Version.Minor()
	inside := func(v version.Version) bool { return v.Minor().Compare(minor) >= 0 }
	for _, w := range m.Policy.Workloads {
		for _, f := range p.followersOf(w) {
			wants := f.first.Terms.Target.Minor.Compare(minor) >= 0
			if wants && !slices.ContainsFunc(f.within, inside) && f.borders(minor) && p.unblocked(f.first, m.Version, nil) {
				return f
			}
		}
	}
	return nil
}

// borders reports whether the followers can get as far as the minor before one. Otherwise no patch of that one would help them.
func (f *follower) borders(minor version.Minor) bool {
	return slices.ContainsFunc(f.within, func(v version.Version) bool { return MinorAfter("", v.Minor()) == minor })
}

// keepsWayIn keeps a canary in its minor while followers are shut out of that.
func (p *pass) keepsWayIn(m *Member, v version.Version, why *holds) bool {
	if v.Minor() == m.Version.Minor() || p.routesOf(m) == nil {
		return true
	}
	f := p.shutOut(m)
	if f != nil {
		detail := fmt.Sprintf("%s has no open edge from %s to a release of %s that has been run", f.first.Name, f.version, m.Version.Minor())
		why.add(Hold{Reason: HoldStaying, Version: v, Lowest: m.Version, Members: []*Member{f.first}, Detail: detail})
	}
	return f == nil
}

// leadsOn keeps a member from a version that would cost it its way to the target.
func (p *pass) leadsOn(m *Member, v version.Version, why *holds) bool {
	routes := p.routesOf(m)
	if routes == nil || m.Terms.Target.Place(v) >= 0 || p.expedite(m, v) != nil {
		return true
	}
	detail := p.routeLost(m, routes, v)
	if detail == "" && !p.advances(m, v) {
		detail = p.companyLost(m, routes, v)
	}
	if detail != "" {
		why.add(Hold{Reason: HoldDeadEnd, Version: v, Detail: detail, Source: m.Terms.Target.Source})
	}
	return detail == ""
}

// routeLost says so where a version has no route, and another that the member is offered has, or will be in its next channel.
func (p *pass) routeLost(m *Member, routes *route.Routes, v version.Version) string {
	if _, found := routes.Hops(v); found {
		return ""
	}
	for _, other := range slices.Backward(m.Available) {
		if _, found := routes.Hops(other); found && p.open(m, other) {
			return fmt.Sprintf("no route leads from it to %s, and one leads over %s", m.Terms.Target, other)
		}
	}
	if _, found := routes.Hops(m.Version); found && m.NextChannel() != "" {
		return fmt.Sprintf("no route leads from it to %s, and one leads from %s in channel %s", m.Terms.Target, m.Version, m.NextChannel())
	}
	return ""
}

// companyLost says so where the member needs soak, and a detour would leave it no edge to the hops that its workloads have taken.
func (p *pass) companyLost(m *Member, routes *route.Routes, v version.Version) (detail string) {
	if !m.needsSoak() {
		return ""
	}
	for _, hop := range m.Available {
		if !v.Less(hop) || !p.advances(m, hop) || !p.trodden(m, hop) || !p.open(m, hop) {
			continue
		}
		if routes.Open(v, hop) {
			return ""
		}
		detail = fmt.Sprintf("no edge leads from it to %s, which its workload has taken towards %s", hop, m.Terms.Target)
	}
	return detail
}
