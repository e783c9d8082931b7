package forecast

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// Status is where the forecast leaves a cluster.
type Status string

// The statuses.
const (
	// Current is a cluster that is at its goal already.
	Current Status = "current"
	Arrives Status = "arrives"
	// Later is a cluster that is still on its way at the horizon.
	Later Status = "later"
	Never Status = "never"
	// Unknown is a cluster that could not be read in full, or whose goal is out of sight.
	Unknown Status = "unknown"
)

// Forecast is the answer, and also its JSON.
type Forecast struct {
	At      time.Time `json:"at"`
	Horizon time.Time `json:"horizon"`
	To      string    `json:"to,omitempty"`
	// Done is when every cluster is at its goal; nil if that is not within the horizon.
	Done *time.Time `json:"done"`
	// Last is the latest arrival within the horizon, and Chain the waits that set it.
	Last        time.Time      `json:"last,omitzero"`
	Chain       []Link         `json:"chain"`
	Summary     map[Status]int `json:"summary"`
	Assumptions []string       `json:"assumptions"`
	// Deadline is set where some cluster has one.
	Deadline *deadline.Fleet `json:"deadline,omitempty"`
	Clusters []Cluster       `json:"clusters"`
	Addons   []Cluster       `json:"addons"`
	// Incomplete names the organizations that could not be read or planned in full.
	Incomplete []string     `json:"incomplete"`
	Problems   problem.List `json:"problems"`

	world *world
	to    version.Version
}

// Cluster is one cluster's way.
type Cluster struct {
	report.Place
	Sector  string `json:"sector,omitempty"`
	Version string `json:"version"`
	Status  Status `json:"status"`
	// Hops are those of the cluster or its control plane that start within the horizon.
	Hops     []Hop     `json:"hops"`
	PoolHops []Hop     `json:"nodePoolHops,omitempty"`
	Arrives  time.Time `json:"arrives,omitzero"`
	// Never says why it does not get there, and NeverReason is the code of that.
	Never       *string           `json:"never"`
	NeverReason plan.Reason       `json:"neverReason,omitempty"`
	EndOfLife   *EndOfLife        `json:"endOfLife,omitempty"`
	Target      string            `json:"target,omitempty"`
	Deadline    *deadline.Outlook `json:"deadline,omitempty"`

	cluster *cluster
}

// Hop is one coming upgrade.
type Hop struct {
	NodePool string `json:"nodePool,omitempty"`
	Version  string `json:"version"`
	// At is its start.
	At   time.Time `json:"at"`
	Done time.Time `json:"done"`
	// Booked is set where its provider has it already, and Inferred where it was not seen on offer.
	Booked   bool `json:"booked,omitempty"`
	Inferred bool `json:"inferred,omitempty"`
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

func (c *cluster) place() report.Place {
	id := c.run.ID
	return report.Place{Org: c.run.name(), OrgID: id.OrgID, Env: id.Env, Rollout: id.Kind, Addon: id.Addon, Cluster: c.Name, ClusterID: c.ID,
		Provider: c.Traits.Provider, Stream: c.Traits.Stream}
}

// FirstActions returns what the forecast's first pass does.
func (f *Forecast) FirstActions() (actions []plan.Action) {
	for _, r := range f.world.runs {
		actions = append(actions, r.first...)
	}
	return actions
}

// For returns the same forecast with another target.
func (f *Forecast) For(to version.Version) *Forecast { return f.world.document(to) }

// Part is some of the fleet.
type Part struct {
	// HasOrg is asked by name.
	HasOrg func(string) bool
	Has    func(report.Place) bool
}

// Of is For, with the date, the counts and the chain of a part of the fleet. The deadline stays that of the whole.
func (f *Forecast) Of(part Part, to version.Version) *Forecast { return f.world.documentOf(part, to) }

func (w *world) document(to version.Version) *Forecast {
	return w.documentOf(Part{HasOrg: func(string) bool { return true }, Has: func(report.Place) bool { return true }}, to)
}

func (w *world) documentOf(part Part, to version.Version) *Forecast {
	f := &Forecast{
		At: stamp(w.now), Horizon: stamp(w.end), To: to.String(), to: to, Summary: map[Status]int{}, Clusters: []Cluster{}, Addons: []Cluster{},
		Incomplete: report.Summarize(w.result).Incomplete, Problems: w.result.AllProblems(), Deadline: w.deadline, world: w,
	}
	f.Incomplete = slices.DeleteFunc(f.Incomplete, func(org string) bool { return !part.HasOrg(org) })
	var last *hop
	for _, r := range w.runs {
		if !w.concerns(r, to) {
			continue
		}
		for _, c := range r.clusters {
			if !part.Has(c.place()) {
				continue
			}
			doc, arrival := c.document(c.goal(to))
			if r.ID.Addon != "" {
				f.Addons = append(f.Addons, doc)
				continue
			}
			f.Clusters = append(f.Clusters, doc)
			f.Summary[doc.Status]++
			if doc.Status == Arrives && (last == nil || arrival.end.After(last.end)) {
				last, f.Last = arrival, doc.Arrives
			}
			if doc.EndOfLife != nil {
				f.Problems = append(f.Problems, problem.Warn(problem.Pos{}, "cluster "+c.Name, "%s", doc.EndOfLife))
			}
		}
	}
	if f.Summary[Current]+f.Summary[Arrives] == len(f.Clusters) && len(f.Clusters) > 0 && len(f.Incomplete) == 0 {
		f.Done = new(later(f.Last, f.At))
	}
	f.Chain, f.Assumptions = append([]Link{}, chain(last)...), f.assumptions()
	return f
}

// concerns reports whether a target can be meant for a rollout: it is no add-on's, and the target is not of another stream.
func (w *world) concerns(r *run, to version.Version) bool {
	if to.IsZero() {
		return true
	}
	leadsTo := func(r *run) bool {
		return r.ID.Addon == "" && slices.ContainsFunc(r.clusters, func(c *cluster) bool {
			major := c.first.Version.Minor().X
			return !c.first.Version.IsZero() && max(major, to.Minor().X)-min(major, to.Minor().X) <= 1
		})
	}
	ownStream := func(other *run) bool { return other.ID.Stream == r.ID.Stream && leadsTo(other) }
	return r.ID.Addon == "" && (slices.ContainsFunc(w.runs, ownStream) || !slices.ContainsFunc(w.runs, leadsTo))
}

func (e EndOfLife) String() string {
	text := fmt.Sprintf("the end of life of %s is %s, and the forecast ", e.Minor, e.At.Format(time.DateOnly))
	if e.Leaves.IsZero() {
		return text + "leaves it there"
	}
	return text + "leaves it there until " + e.Leaves.Format(time.DateOnly)
}

func (c *cluster) document(to version.Version) (Cluster, *hop) {
	w := c.run.world
	doc := Cluster{Place: c.place(), Sector: c.Policy.Sector, Version: c.first.Version.String(), Hops: []Hop{}, Status: Later, EndOfLife: c.outlives(), cluster: c}
	doc.Target, doc.Deadline = c.first.Terms.Target.String(), w.deadline.Of(c.first)
	for _, h := range c.hops {
		if h.start.After(w.end) || !to.IsZero() && !h.from.Less(to) {
			continue
		}
		hop := Hop{NodePool: h.pool, Version: h.to.String(), At: stamp(h.start), Done: stamp(h.end), Booked: h.listed, Inferred: h.inferred}
		if h.pool == "" {
			doc.Hops = append(doc.Hops, hop)
		} else {
			doc.PoolHops = append(doc.PoolHops, hop)
		}
	}
	arrival, arrives := c.arrival(to)
	switch {
	case arrives && arrival == nil:
		doc.Status = Current
	case arrives && !arrival.end.After(w.end):
		doc.Status, doc.Arrives = Arrives, stamp(arrival.end)
	case !arrives:
		if status, reason, cause := c.fate(to); status != Later {
			doc.Status, doc.NeverReason, doc.Never = status, reason, &cause
		}
	}
	return doc, arrival
}

func (f *Forecast) assumptions() []string {
	w := f.world
	var used [works]bool
	inferred, outside := 0, []string{}
	for _, r := range w.runs {
		for _, c := range r.clusters {
			for _, h := range c.hops {
				used[c.workOf(h)] = true
			}
		}
		for i, pub := range r.Publishers {
			if r.publishers[i] == nil && !r.source.Stopped && !slices.Contains(outside, pub.Name) {
				outside = append(outside, pub.Name)
			}
		}
	}
	for _, c := range f.Clusters {
		inferred += len(slices.DeleteFunc(slices.Clone(c.Hops), func(h Hop) bool { return !h.Inferred }))
	}
	all := []string{
		"A pass runs every " + timetext.Span(w.Interval) + ", and no upgrade fails. Files, labels, orders and health stay as they are.",
		w.Durations.describe(used), w.describeReleases(),
	}
	all = append(all, w.describeConsent()...)
	if inferred > 0 {
		all = append(all, "Inferred: "+term.Count(inferred, "hop")+" not seen on offer, to a known release in the channel and at most a minor ahead. "+
			"Without an update graph, such later hops are a guess.")
	}
	if unseen := w.unseenChannels(); len(unseen) > 0 {
		all = append(all, "Clusters switch to "+strings.Join(unseen, ", ")+", whose own releases no cluster shows yet; name them with --assume-release.")
	}
	if len(outside) > 0 {
		all = append(all, "These publishers are outside the forecast, and stand still: "+strings.Join(outside, ", ")+".")
	}
	return all
}

func (w *world) describeReleases() string {
	var named []string
	for _, r := range w.Releases {
		named = append(named, r.Version.String()+" at "+timetext.When(later(r.At, w.now)))
	}
	graphed := slices.ContainsFunc(w.runs, func(r *run) bool {
		return slices.ContainsFunc(r.clusters, func(c *cluster) bool { return c.Graph.Graph != nil })
	})
	if named == nil && graphed {
		return "The update graph stays as it is, and no further release appears."
	}
	if named == nil {
		return "No release appears but those that some cluster runs or is offered now."
	}
	return "No release appears but those known now, and " + strings.Join(named, ", ") + "."
}

// unseenChannels returns those that clusters switch to without being offered anything of their minor.
func (w *world) unseenChannels() (channels []string) {
	for _, r := range w.runs {
		for _, c := range r.clusters {
			_, minor, _ := plan.SplitChannel(c.Channel)
			if c.Graph.Graph == nil && c.Channel != c.first.Channel && c.Version.Minor() != minor && !c.EntersMinor() && !slices.Contains(channels, c.Channel) {
				channels = append(channels, c.Channel)
			}
		}
	}
	slices.Sort(channels)
	return channels
}
