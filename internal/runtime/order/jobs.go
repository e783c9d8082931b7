package order

import (
	"fmt"
	"slices"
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
	case j.Delivers() && (minorOnly || !match.ReachesDelivery()):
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

// ReachesDelivery reports whether the selector names nothing that a target lacks.
func (s Selector) ReachesDelivery() bool { return len(s.Orgs)+len(s.Sectors)+len(s.Workloads) == 0 }

// Picks reports whether the selector picks a target.
func (s Selector) Picks(d Delivery) bool {
	return s.ReachesDelivery() && anyOf(s.Clusters, d.Cluster) && anyOf(s.Environments, d.Environment) && anyOf(s.SaasFiles, d.SaasFile)
}
