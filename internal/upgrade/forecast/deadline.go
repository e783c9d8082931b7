package forecast

import (
	"math"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/plan"
)

// lateness is how far past a deadline the forecast looks for a date.
const lateness = 365 * day

// HasDeadlines reports whether any cluster of a pass has a target with a date, or may have one and was not read.
func HasDeadlines(result *upgrade.Result) bool {
	for _, org := range result.Orgs {
		if _, found := unreadTarget(org); found {
			return true
		}
		for _, rollout := range org.Rollouts {
			for _, m := range rollout.Members {
				if m.Terms.Target.Dated() {
					return true
				}
			}
		}
	}
	return false
}

// unreadTarget returns a target with a date that reaches an organization whose clusters could not be listed.
func unreadTarget(org *upgrade.OrgResult) (brake.Target, bool) {
	unlisted := func(r *upgrade.RolloutResult) bool { return r.ID.Addon == "" && r.Stopped && len(r.Members) == 0 }
	if len(org.Rollouts) == 0 && org.Problems.Failed() || slices.ContainsFunc(org.Rollouts, unlisted) {
		for _, rule := range org.Book.Rules {
			if rule.Target.Dated() && rule.Match.Reaches(org.Subject()) {
				return rule.Target, true
			}
		}
	}
	return brake.Target{}, false
}

// judge gives the fleet its verdict, which is at best unknown while an organization with a deadline is unread.
func (w *world) judge() {
	w.deadline = deadlines(w.runs)
	for _, org := range w.result.Orgs {
		target, found := unreadTarget(org)
		if !found {
			continue
		}
		if w.deadline == nil {
			w.deadline = &deadline.Fleet{Outlook: deadline.Outlook{Verdict: deadline.OnTrack}, Counts: map[deadline.Verdict]int{}}
		}
		if w.deadline.Verdict == deadline.OnTrack {
			w.deadline.Cluster = ""
			w.deadline.Outlook = deadline.Outlook{
				Verdict: deadline.Unknown, Target: target.String(), By: target.By, Cause: "the clusters of " + org.Org.Name + " could not be read",
			}
		}
	}
}

// playedUntil is the time up to which a group is played in full.
func (w *world) playedUntil(group []*run) time.Time {
	until := w.end
	for _, r := range group {
		for _, c := range r.clusters {
			if by := c.dueBy(); !by.IsZero() {
				until = later(until, later(by, w.now).Add(lateness))
			}
		}
	}
	return until
}

// dueBy is the cluster's deadline. The end of life that counts is that of the minor that it runs now.
func (c *cluster) dueBy() time.Time { return c.first.Terms.Target.Deadline(c.first.EndOfLife) }

// goal is the version to reach: the one that was asked for, or else a target that lies ahead.
func (c *cluster) goal(to version.Version) version.Version {
	if target := c.first.Terms.Target; to.IsZero() && !target.IsZero() && target.Place(c.first.Running()) < 0 {
		return target.First()
	}
	return to
}

// outlook is nil for a cluster without a deadline.
func (c *cluster) outlook() *deadline.Outlook {
	target := c.first.Terms.Target
	if !target.Dated() {
		return nil
	}
	o := &deadline.Outlook{Target: target.String(), By: c.dueBy()}
	last, arrives := c.reaches(target.First())
	switch {
	case arrives && last == nil:
		o.Verdict = deadline.OnTrack
	case !arrives:
		o.Verdict, o.Cause = c.withoutDate(target.First())
	case o.By.IsZero():
		o.Verdict, o.Cause = deadline.Unknown, "the end of life of "+c.first.Version.Minor().String()+" is not known; a rule or the fleet file can give it as endOfLife"
	default:
		o.Verdict, o.Arrives = deadline.OnTrack, stamp(last.end)
		o.SlackDays = new(math.Floor(o.By.Sub(last.end).Hours()/24*10) / 10)
		if last.end.After(o.By) {
			o.Verdict = deadline.Late
		}
	}
	return o
}

func (c *cluster) withoutDate(goal version.Version) (deadline.Verdict, string) {
	status, _, cause := c.fate(goal)
	switch {
	case status == Never:
		return deadline.Unreachable, cause
	case status == Unknown:
		return deadline.Unknown, cause
	case c.dueBy().IsZero():
		return deadline.Unknown, "it is still on its way when the forecast ends"
	}
	return deadline.Late, "it is still on its way a year after the date"
}

// deadlines returns the verdict on the clusters of some runs, or nil if none has a deadline.
func deadlines(runs []*run) *deadline.Fleet {
	var fleet deadline.Fleet
	for _, r := range runs {
		for _, c := range r.clusters {
			if o := c.outlook(); o != nil {
				fleet.Add(c.first, o)
			}
		}
	}
	if len(fleet.Members) == 0 {
		return nil
	}
	return &fleet
}

// fate tells where the forecast leaves a cluster that does not arrive, and for Never and Unknown, why.
func (c *cluster) fate(goal version.Version) (Status, plan.Reason, string) {
	h, lasting := c.blocker(goal)
	switch {
	case !lasting:
		return Later, "", ""
	case h.Reason == HoldNoRoute && !c.sees(goal):
		return Unknown, h.Reason, c.explain(h, goal, 0) + ", which is out of sight"
	case h.Reason == plan.HoldUnreadable, h.Reason == plan.HoldIdentity, h.Reason == plan.HoldGraphUnreadable:
		return Unknown, h.Reason, c.explain(h, goal, 0)
	}
	return Never, h.Reason, c.explain(h, goal, 0)
}

// sees reports whether all ways to a version are known. Most providers show only the next hop, and a release may be yet to come.
func (c *cluster) sees(goal version.Version) bool {
	known := c.Catalogue
	if c.Graph.Graph != nil {
		known = c.Graph.Releases()
	}
	return slices.ContainsFunc(known, func(v version.Version) bool { return !v.Less(goal) })
}
