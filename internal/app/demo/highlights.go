package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/runtime/journal"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/timeline"
)

// Highlight is a moment of the run that is worth a sentence.
type Highlight struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Highlights returns the first moment of each notable kind, oldest first.
func (o *Outcome) Highlights() []Highlight {
	all := []Highlight{}
	for _, kind := range []ocmsim.EventKind{ocmsim.ChannelSwitched, ocmsim.Agreed, ocmsim.Failed, ocmsim.Delayed, ocmsim.AlertRaised} {
		all = append(all, o.first(func(e ocmsim.Event) bool { return e.Kind == kind && !acknowledges(e) })...)
	}
	all = slices.Concat(all, o.first(acknowledges), o.poolsFollowing(), o.firstFailedCheck(), o.halts(), o.skips(), o.orders())
	slices.SortStableFunc(all, func(a, b Highlight) int { return a.At.Compare(b.At) })
	return all
}

// acknowledges reports whether the event's gate is an admin gate of a self-managed cluster.
func acknowledges(e ocmsim.Event) bool { return strings.HasPrefix(e.Gate, "ack-") }

func (o *Outcome) first(match func(ocmsim.Event) bool) []Highlight {
	events := slices.DeleteFunc(slices.Clone(o.Events), func(e ocmsim.Event) bool { return !match(e) })
	if len(events) == 0 {
		return nil
	}
	return []Highlight{{events[0].At, Describe(events[0]) + firstOf(len(events))}}
}

// poolsFollowing leaves out the pools that follow by themselves.
func (o *Outcome) poolsFollowing() []Highlight {
	var first ocmsim.Event
	var pools []string
	for _, e := range o.Events {
		if e.Kind != ocmsim.Finished || e.NodePool == "" || e.Client == ocmsim.Person {
			continue
		}
		if pools == nil {
			first = e
		}
		if e.ClusterID == first.ClusterID && e.Version == first.Version {
			pools = append(pools, e.NodePool)
		}
	}
	if pools == nil {
		return nil
	}
	return []Highlight{{first.At, fmt.Sprintf("%s: node pools followed the control plane to %s: %s", first.Cluster, first.Version, strings.Join(pools, ", then "))}}
}

func (o *Outcome) orders() (all []Highlight) {
	for _, e := range o.Orders {
		verb := "gave"
		if e.Kind == journal.OrderLifted {
			verb = "lifted"
		}
		all = append(all, Highlight{e.At, fmt.Sprintf("%s %s order %s: %s", e.Actor, verb, e.Order.ID, e.Order)})
	}
	return all
}

func (o *Outcome) firstFailedCheck() []Highlight {
	if len(o.FailedChecks) == 0 {
		return nil
	}
	e := o.FailedChecks[0]
	return []Highlight{{e.At, e.Cluster + ": " + e.Why + firstOf(len(o.FailedChecks))}}
}

func firstOf(n int) string {
	if n == 1 {
		return ""
	}
	return fmt.Sprintf(" (the first of %d)", n)
}

func (o *Outcome) halts() (all []Highlight) {
	for _, halt := range o.Halts {
		spared, tracks := 0, o.chart(o.kubernetes[halt.Version]).Tracks
		for _, t := range tracks {
			if !slices.ContainsFunc(t.Stays, func(s timeline.Stay) bool { return s.Version.String() == halt.Version }) {
				spared++
			}
		}
		text := fmt.Sprintf("drover halted %s by itself", halt.Version)
		if halt.Addon == "" {
			text += fmt.Sprintf("; %d of %d clusters never ran it", spared, len(tracks))
		}
		all = append(all, Highlight{halt.At, text})
	}
	return all
}

// stopped says what kept a release from the fleet by a time, or "".
func (o *Outcome) stopped(r *timeline.Release, by time.Time) string {
	switch {
	case slices.ContainsFunc(o.Halts, func(e journal.Entry) bool { return e.Version == r.Version.String() && !e.At.After(by) }):
		return "halted"
	case r.Blocked && !r.Offered.After(by):
		return "blocked"
	}
	return ""
}

// skips finds the first upgrade that stepped over a blocked or halted version.
func (o *Outcome) skips() []Highlight {
	for _, e := range o.Events {
		from, fromErr := version.Parse(e.From)
		to, toErr := version.Parse(e.Version)
		if e.Kind != ocmsim.Finished || e.Addon != "" || fromErr != nil || toErr != nil {
			continue
		}
		for _, r := range o.Releases {
			if how := o.stopped(r, e.At); how != "" && from.Less(r.Version) && r.Version.Less(to) {
				return []Highlight{{e.At, fmt.Sprintf("%s: skipped the %s %s, going from %s to %s", e.Cluster, how, r.Version, from, to)}}
			}
		}
	}
	return nil
}

// Upgrades counts the finished upgrades of clusters and control planes, of node pools, and of add-ons.
func (o *Outcome) Upgrades() (clusters, pools, addons int) {
	for _, e := range o.Events {
		switch {
		case e.Kind != ocmsim.Finished:
		case e.Addon != "":
			addons++
		case e.NodePool != "":
			pools++
		default:
			clusters++
		}
	}
	return clusters, pools, addons
}

// MostHeld names the cluster that waits for the most kinds of reason at the end, or "" if none waits.
func (o *Outcome) MostHeld() string {
	name, most := "", 0
	for _, org := range o.Final.Orgs {
		for _, rollout := range org.Rollouts {
			for _, s := range rollout.Standings {
				reasons := map[plan.Reason]bool{}
				for _, hold := range s.Holds {
					reasons[hold.Reason] = true
				}
				if s.Status == plan.Waiting && len(reasons) > most {
					name, most = s.Member.Name, len(reasons)
				}
			}
		}
	}
	return name
}

// Describe puts one of the simulator's events into words.
func Describe(e ocmsim.Event) string {
	subject := e.Cluster
	switch {
	case subject == "":
		subject = e.OrgID
	case e.NodePool != "":
		subject += " node pool " + e.NodePool
	case e.Addon != "":
		subject += " add-on " + e.Addon
	}
	switch e.Kind {
	case ocmsim.Booked:
		if e.NextRun.IsZero() {
			return fmt.Sprintf("%s: %s booked %s", subject, e.Client, e.Version)
		}
		return fmt.Sprintf("%s: %s booked %s for %s", subject, e.Client, e.Version, plan.When(e.NextRun))
	case ocmsim.Started, ocmsim.Finished, ocmsim.Failed, ocmsim.Delayed, ocmsim.Cancelled:
		return fmt.Sprintf("%s: upgrade to %s %s", subject, e.Version, e.Kind)
	case ocmsim.Agreed:
		if acknowledges(e) {
			return fmt.Sprintf("%s: %s acknowledged %s", subject, e.Client, e.Gate)
		}
		return fmt.Sprintf("%s: %s agreed to the version gate %s", subject, e.Client, e.Gate)
	case ocmsim.ChannelSwitched:
		return fmt.Sprintf("%s: %s switched from %s to %s", subject, e.Client, e.From, e.Channel)
	default:
		return fmt.Sprintf("%s: %s %s", subject, strings.ReplaceAll(string(e.Kind), "-", " "), e.Key)
	}
}
