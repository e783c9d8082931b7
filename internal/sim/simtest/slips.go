package simtest

import (
	"slices"
	"strings"
	"time"
)

// SlipKind is a mistake that people make.
type SlipKind string

// The slips in one organization. Each is about a cluster, or about a sector.
const (
	MistypedSector     SlipKind = "a cluster's sector is mistyped"
	MistypedName       SlipKind = "a cluster's name is mistyped in the file"
	CapitalWorkloads   SlipKind = "a cluster's workloads are in capitals"
	MistypedDependency SlipKind = "a sector is mistyped where others follow it"
	SleepingSector     SlipKind = "a whole sector hibernates"
)

// The slips in how drover is run.
const (
	MissingRules SlipKind = "the rules file is gone"
	EmptyRules   SlipKind = "the rules file is empty"
	RenamedEnv   SlipKind = "the environments are renamed"
	WrongClock   SlipKind = "the clock is wrong"
)

// Slip is a mistake that passes meet from From on, and that is mended at Until.
type Slip struct {
	Kind                 SlipKind
	From, Until          time.Time
	Org, Cluster, Sector string
	// Skew is how far a wrong clock is ahead.
	Skew time.Duration
}

func (s *Scenario) slipsAt(at time.Time) []Slip {
	return slices.DeleteFunc(slices.Clone(s.Slips), func(slip Slip) bool { return at.Before(slip.From) || !at.Before(slip.Until) })
}

func (s *Scenario) slipping(kind SlipKind, at time.Time) bool {
	return slices.ContainsFunc(s.slipsAt(at), func(slip Slip) bool { return slip.Kind == kind })
}

// skew is how far drover's clock is ahead of OCM's.
func (s *Scenario) skew(at time.Time) (total time.Duration) {
	for _, slip := range s.slipsAt(at) {
		total += slip.Skew
	}
	return total
}

func mistype(name string) string { return name + name[len(name)-1:] }

func rename(env string) string { return "ocm-" + env }

// asWritten returns an organization with the slips of that time in it.
func (s *Scenario) asWritten(meant *Org, at time.Time) *Org {
	o := meant
	for _, slip := range s.slipsAt(at) {
		if slip.Org == o.ID {
			o = slip.spoil(*o)
		}
	}
	return o
}

func (s Slip) spoil(o Org) *Org {
	o.Clusters, o.Sectors = slices.Clone(o.Clusters), slices.Clone(o.Sectors)
	for i, c := range o.Clusters {
		o.Clusters[i] = s.spoilCluster(*c)
	}
	if s.Kind != MistypedDependency {
		return &o
	}
	o.mistypedDependency = s.Sector
	for i, sector := range o.Sectors {
		if j := slices.Index(sector.After, s.Sector); j >= 0 {
			o.Sectors[i].After = slices.Replace(slices.Clone(sector.After), j, j+1, mistype(s.Sector))
		}
	}
	return &o
}

func (s Slip) spoilCluster(c Cluster) *Cluster {
	switch {
	case s.Kind == SleepingSector && c.Sector == s.Sector:
		c.State = "hibernating"
	case s.Cluster != c.Name:
	case s.Kind == MistypedSector:
		c.Sector = mistype(c.Sector)
	case s.Kind == MistypedName:
		c.mistypedName = true
	case s.Kind == CapitalWorkloads:
		c.Workloads = strings.Fields(strings.ToUpper(strings.Join(c.Workloads, " ")))
	}
	return &c
}
