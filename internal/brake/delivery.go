package brake

import (
	"fmt"
	"slices"
	"time"
)

// Job is something that a freeze can cover.
type Job string

// The jobs.
const (
	Upgrades   Job = "upgrades"
	Triggers   Job = "triggers"
	Promotions Job = "promotions"
)

// Jobs is what a freeze covers. None means upgrades.
type Jobs []Job

// AllJobs returns every job.
func AllJobs() Jobs { return Jobs{Upgrades, Triggers, Promotions} }

// Has reports whether the job is among them.
func (j Jobs) Has(job Job) bool { return slices.Contains(j, job) || len(j) == 0 && job == Upgrades }

// Delivers reports whether they reach beyond upgrades.
func (j Jobs) Delivers() bool { return j.Has(Triggers) || j.Has(Promotions) }

// Check refuses a freeze that would seem to cover a job, and could match nothing of it.
func (j Jobs) Check(match Selector, minorOnly bool) error {
	for _, job := range j {
		if !slices.Contains(AllJobs(), job) {
			return fmt.Errorf("a freeze cannot cover %q, only upgrades, triggers and promotions", job)
		}
	}
	switch {
	case j.Delivers() && (minorOnly || !match.reachesDelivery()):
		return fmt.Errorf("a freeze of %s or %s takes no organization, sector, workload or minor", Triggers, Promotions)
	case j.Has(Upgrades) && match.ForDelivery():
		return fmt.Errorf("a freeze by environment or saas file can cover only %s and %s, and must say so", Triggers, Promotions)
	}
	return nil
}

// Delivery is a target of a saas file as selectors see it.
type Delivery struct{ SaasFile, Environment, Cluster string }

// ForDelivery reports whether the selector names something that only a target has.
func (s Selector) ForDelivery() bool { return len(s.Environments)+len(s.SaasFiles) > 0 }

func (s Selector) reachesDelivery() bool { return len(s.Orgs)+len(s.Sectors)+len(s.Workloads) == 0 }

// Picks reports whether the selector picks a target.
func (s Selector) Picks(d Delivery) bool {
	return s.reachesDelivery() && anyOf(s.Clusters, d.Cluster) && anyOf(s.Environments, d.Environment) && anyOf(s.SaasFiles, d.SaasFile)
}

// Stop is a brake on a target. Until is zero for one that could not be read.
type Stop struct {
	Message string
	Until   time.Time
}

// Stops returns the brake that lasts longest over a job's work for a target, or nil.
func (b Book) Stops(job Job, d Delivery, now time.Time) (stop *Stop) {
	unread := func(cause string) *Stop { return &Stop{Message: "a brake cannot be read, so it stays on: " + cause} }
	if b.Unreadable != "" {
		return unread(b.Unreadable)
	}
	var freezes []Freeze
	for _, rule := range b.Rules {
		switch {
		// A match that cannot pick any target may be the very mistake.
		case rule.MayDeliver && (rule.Match.Picks(d) || !rule.Match.reachesDelivery()):
			return unread(rule.Unreadable)
		case rule.Match.Picks(d):
			freezes = append(freezes, rule.Freezes...)
		}
	}
	for _, o := range b.Orders {
		switch err := o.Check(); {
		case !o.Match.Picks(d) || len(o.Covers) == 0:
		case err != nil:
			return unread(fmt.Sprintf("order %s: %v", o.ID, err))
		default:
			freezes = append(freezes, o.Freeze())
		}
	}
	for _, f := range freezes {
		if f.Jobs.Has(job) && f.Covers(now, true) && (stop == nil || f.Until.After(stop.Until)) {
			stop = &Stop{fmt.Sprintf("%s are frozen until %s%s", job, When(f.Until), f.Cause()), f.Until}
		}
	}
	return stop
}

// Delivers reports whether the rule may hold triggers or promotions.
func (r Rule) Delivers() bool {
	return r.MayDeliver || slices.ContainsFunc(r.Freezes, func(f Freeze) bool { return f.Jobs.Delivers() })
}
