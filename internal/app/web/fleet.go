package web

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

const (
	// glance is how long the fleet page waits for the forecast of a fleet of up to smallFleet clusters.
	glance, smallFleet = 100 * time.Millisecond, 500
	// mostShown bounds each list above the clusters; the JSON has all.
	mostShown = 8
	// tones is how many colours versions take in turn.
	tones = 6
)

type fleetPage struct {
	At        time.Time      `json:"at"`
	Summary   report.Summary `json:"summary"`
	Brakes    []banner       `json:"brakes"`
	Sectors   []*sector      `json:"sectors"`
	Soak      []*soak        `json:"soak"`
	Problems  problem.List   `json:"problems"`
	EndOfLife []ending       `json:"endOfLife"`
	// Advisories tell of starving workloads, gained risks and guessed routes.
	Advisories problem.List `json:"advisories,omitempty"`
	// Deadline is that of the whole fleet, whatever the filters.
	Deadline *deadline.Fleet `json:"deadline,omitempty"`

	Banners  []bannerGroup `json:"-"`
	Verdicts verdicts      `json:"-"`
	Headline string        `json:"-"`
	Statuses []statusCount `json:"-"`
	Graph    graph         `json:"-"`
	Rows     []*report.Row `json:"-"`
	Pager    pager         `json:"-"`
	// Most is mostShown.
	Most int `json:"-"`
}

type statusCount struct {
	Status plan.Status
	Count  int
	Addons int `json:"addons,omitempty"`
}

// sector joins those of one name in all organizations that are shown.
type sector struct {
	Name     string   `json:"name"`
	After    []string `json:"dependsOn"`
	Clusters int      `json:"clusters"`
	Busy     int      `json:"busy"`
	// Versions are by stream, and newest first.
	Versions []*share `json:"versions"`
	// Streams are the same, with a bar for each stream.
	Streams []*streamBar `json:"-"`

	depth int
}

// Key is the sector in a URL.
func (s *sector) Key() string { return cmp.Or(s.Name, noSector) }

// streamBar is the clusters of a sector that are in one stream.
type streamBar struct {
	Stream   plan.Stream
	Clusters int
	// Versions are newest first.
	Versions []*share
}

// share is the clusters of a sector on one version.
type share struct {
	Stream   plan.Stream     `json:"stream"`
	Version  version.Version `json:"version"`
	Clusters int             `json:"clusters"`
	// X and Width are in percent.
	X, Width float64 `json:"-"`
	Tone     int     `json:"-"`
}

// Fits reports whether the whole version has room in the bar, on a phone too.
func (s *share) Fits() bool { return fits(cmp.Or(s.Version.String(), "unknown"), s.Width, narrowBar) }

// soak is one demand on one version.
type soak struct {
	Org      string          `json:"org"`
	Addon    string          `json:"addon,omitempty"`
	Stream   plan.Stream     `json:"stream"`
	Version  version.Version `json:"version"`
	Workload string          `json:"workload"`
	Have     float64         `json:"have"`
	Needed   float64         `json:"needed"`
	Unit     string          `json:"unit"`
	Until    time.Time       `json:"until,omitzero"`
	Waiting  int             `json:"waiting"`
}

func (s *site) fleet(q *request) (any, error) {
	rows, err := q.filtered()
	if err != nil {
		return nil, err
	}
	shown := q.shownOrgs()
	all := slices.DeleteFunc(slices.Clone(q.rows), func(row *report.Row) bool { return !q.inOrg(row.Org, row.OrgID) })
	page := &fleetPage{
		At: q.Result.At, Summary: report.Summarize(shown), Brakes: q.banners(report.Brakes(shown)), Problems: shown.AllProblems(),
		Sectors: q.sectors(all), Soak: soaks(all), Advisories: shown.Advisories(), Most: mostShown,
	}
	for _, status := range report.Statuses() {
		if count := (statusCount{status, page.Summary.Statuses[status], page.Summary.AddonStatuses[status]}); count.Count+count.Addons > 0 {
			page.Statuses = append(page.Statuses, count)
		}
	}
	page.Graph = newGraph(page.Sectors)
	page.Banners, page.EndOfLife = grouped(page.Brakes), endings(all, q.Now)
	if q.Param("sort") != endOfLifeFirst {
		slices.SortStableFunc(rows, byUrgency)
	}
	page.Rows, page.Pager = paged(q, rows)
	if len(all) == 0 || q.api && !forecast.HasDeadlines(q.Result) {
		return page, nil
	}
	wait := glance
	switch {
	case q.api:
		wait = patience
	case len(q.rows) > smallFleet:
		wait = 0
	}
	if ahead, err := s.cache.outlook(q.Context(), q.snapshot, wait); err == nil {
		page.Headline = ahead.forecast.Headline()
		page.Deadline, page.Verdicts = ahead.forecast.Deadline, verdictsOf(ahead.forecast)
	}
	return page, nil
}

// byUrgency puts what needs a person first.
func byUrgency(a, b *report.Row) int {
	order := []plan.Status{plan.Failed, plan.Stuck, plan.Invalid, plan.NotReady, plan.Unknown, plan.Upgrading, plan.Booking, plan.Scheduled, plan.Waiting, plan.Absent, plan.UpToDate}
	return slices.Index(order, a.Status) - slices.Index(order, b.Status)
}

// tone gives a version its colour, the same on every page.
func (s *snapshot) tone(stream plan.Stream, v version.Version) int {
	i, _ := slices.BinarySearchFunc(s.versions[stream], v, newestFirst)
	return i % tones
}

func (q *request) sectors(rows []*report.Row) []*sector {
	sectors, byName, declared := []*sector{}, map[string]*sector{}, map[report.Place]bool{}
	of := func(name string) *sector {
		if byName[name] == nil {
			byName[name] = &sector{Name: name, After: []string{}, Versions: []*share{}}
			sectors = append(sectors, byName[name])
		}
		return byName[name]
	}
	for _, row := range rows {
		if row.Addon != "" || row.Status == plan.Absent {
			continue
		}
		if rollout := (report.Place{OrgID: row.OrgID, Rollout: row.Rollout}); !declared[rollout] {
			declared[rollout] = true
			for name := range row.Settings.Sectors {
				of(name).follow(row.Settings)
			}
		}
		of(row.Sector).count(row)
	}
	for _, s := range sectors {
		s.layOut(q.snapshot)
	}
	slices.SortFunc(sectors, func(a, b *sector) int { return cmp.Or(cmp.Compare(a.depth, b.depth), naturally(a.Name, b.Name)) })
	return sectors
}

func (s *sector) layOut(fleet *snapshot) {
	slices.SortFunc(s.Versions, func(a, b *share) int {
		return cmp.Or(cmp.Compare(a.Stream, b.Stream), newestFirst(a.Version, b.Version))
	})
	for i, v := range s.Versions {
		if i == 0 || v.Stream != s.Versions[i-1].Stream {
			s.Streams = append(s.Streams, &streamBar{Stream: v.Stream})
		}
		bar := s.Streams[len(s.Streams)-1]
		bar.Clusters += v.Clusters
		bar.Versions = append(bar.Versions, v)
	}
	for _, bar := range s.Streams {
		x := 0.0
		for _, v := range bar.Versions {
			v.X, v.Width, v.Tone = x, 100*float64(v.Clusters)/float64(bar.Clusters), fleet.tone(v.Stream, v.Version)
			x += v.Width
		}
	}
}

func (s *sector) follow(settings plan.Settings) {
	s.After = slices.Compact(slices.Sorted(slices.Values(append(s.After, settings.Sectors[s.Name].DependsOn...))))
	if s.After == nil {
		s.After = []string{}
	}
	s.depth = max(s.depth, depthOf(s.Name, settings, map[string]int{}))
}

// depthOf is the length of the longest way to a sector.
func depthOf(name string, settings plan.Settings, known map[string]int) int {
	depth, ok := known[name]
	if !ok {
		for _, on := range settings.Sectors[name].DependsOn {
			depth = max(depth, 1+depthOf(on, settings, known))
		}
		known[name] = depth
	}
	return depth
}

func (s *sector) count(row *report.Row) {
	s.Clusters++
	if row.Status == plan.Upgrading || row.Status == plan.Scheduled || row.Status == plan.Stuck {
		s.Busy++
	}
	v := row.Standing.Member.Version
	i := slices.IndexFunc(s.Versions, func(other *share) bool { return other.Stream == row.Stream && other.Version.Equal(v) })
	if i < 0 {
		i, s.Versions = len(s.Versions), append(s.Versions, &share{Stream: row.Stream, Version: v})
	}
	s.Versions[i].Clusters++
}

// soaks gathers what clusters wait for, of the versions that nothing stops.
func soaks(rows []*report.Row) []*soak {
	type demand struct {
		org, addon, version, workload string
		reason                        plan.Reason
		needed                        float64
	}
	all, byDemand := []*soak{}, map[demand]*soak{}
	for _, row := range rows {
		for i := range row.Standing.Holds {
			h := &row.Standing.Holds[i]
			if h.Entry().Unit == "" || h.Reason == plan.HoldApproval || h.Version.IsZero() || slices.ContainsFunc(row.Standing.Candidates, func(c plan.Candidate) bool { return c.Blocked && c.Version.Equal(h.Version) }) {
				continue
			}
			key := demand{row.OrgID, row.Addon, h.Version.String(), h.Workload, h.Reason, h.Need}
			if byDemand[key] == nil {
				byDemand[key] = &soak{Org: row.Org, Addon: row.Addon, Stream: row.Stream, Version: h.Version, Workload: h.Workload, Have: report.RoundDown(h.Have), Needed: h.Need, Unit: string(h.Entry().Unit), Until: h.Until}
				all = append(all, byDemand[key])
			}
			byDemand[key].Waiting++
		}
	}
	slices.SortStableFunc(all, func(a, b *soak) int {
		return cmp.Or(cmp.Compare(a.Addon, b.Addon), cmp.Compare(a.Stream, b.Stream), b.Version.Compare(a.Version), cmp.Compare(b.Have/b.Needed, a.Have/a.Needed))
	})
	return all
}
