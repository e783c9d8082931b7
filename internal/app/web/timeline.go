package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

const (
	day = 24 * time.Hour
	// past is how far back a timeline begins.
	past = 14 * day
	// patience is how long a page that is about the forecast or the history waits for them.
	patience = 3 * time.Second
)

type forecastPage struct {
	*forecast.Forecast
	Overstays []overstay                        `json:"pastEndOfLife"`
	Versions  map[plan.Stream][]version.Version `json:"-"`
	Timeline  timeline                          `json:"-"`
	Pager     pager                             `json:"-"`
}

// timeline places things in percent of its width.
type timeline struct {
	start, end, now time.Time

	Now   float64
	Ticks []tick
	Lanes []lane
}

type tick struct {
	X    float64
	Text string
}

// lane is one cluster.
type lane struct {
	*report.Row
	Outlook forecast.Cluster
	// Heading is set on the first lane of a sector.
	Heading  string
	Bars     []bar
	Failures []tick
}

// bar is a stay on a version.
type bar struct {
	X, Width      float64
	Version, Text string
	Tone          int
	Coming        bool
}

// The least widths of a bar's track, and that of a letter, in pixels.
const narrowBar, wideBar, letterWidth = 290, 760, 7.4

func fits(label string, percent, track float64) bool {
	return percent/100*track >= float64(len(label)+1)*letterWidth
}

// Fits reports whether the whole version has room in the bar on any screen, and FitsWide on a wide one.
func (b bar) Fits() bool { return fits(b.Version, b.Width, narrowBar) }

// FitsWide is Fits for a wide screen.
func (b bar) FitsWide() bool { return fits(b.Version, b.Width, wideBar) }

// Crowded reports whether some bar has no label on a narrow screen.
func (l lane) Crowded() bool {
	return slices.ContainsFunc(l.Bars, func(b bar) bool { return !b.Fits() })
}

// CrowdedWide is Crowded for a wide screen.
func (l lane) CrowdedWide() bool {
	return slices.ContainsFunc(l.Bars, func(b bar) bool { return !b.FitsWide() })
}

func (s *site) outlook(q *request) (*outlook, error) {
	if q.api {
		return s.cache.wholeOutlook(q.Context(), q.snapshot, outlookWithin)
	}
	return s.cache.wholeOutlook(q.Context(), q.snapshot, patience)
}

func (s *site) forecast(q *request) (any, error) {
	rows, err := q.filtered()
	if err != nil {
		return nil, err
	}
	ahead, err := s.outlook(q)
	if err != nil {
		return nil, err
	}
	if q.api && len(q.Caveats.Slips) > 0 {
		return nil, refusal{http.StatusBadRequest, strings.Join(q.Caveats.Slips, " ")}
	}
	var to version.Version
	if q.has("to") {
		if to, err = version.ParseTarget(q.Param("to")); err != nil {
			return nil, refusal{http.StatusBadRequest, err.Error()}
		}
	}
	page := &forecastPage{Forecast: ahead.forecast.Of(q.part(rows), to), Versions: q.versions}
	sortByName(page.Clusters, func(c forecast.Cluster) *report.Place { return &c.Place })
	page.Overstays = overstays(page.Clusters)
	if !q.api {
		var lanes []lane
		lanes, page.Pager = paged(q, lanesOf(rows, page.Clusters))
		page.Timeline = q.newTimeline(lanes, ahead.entries, page.At)
	}
	return page, nil
}

// part is the clusters that the forecast is asked about.
func (q *request) part(rows []*report.Row) forecast.Part {
	places, narrowed := make(map[report.Place]bool, len(rows)), q.Narrowed()
	for _, row := range rows {
		places[row.Place] = true
	}
	orgs := q.shownOrgs().Orgs
	return forecast.Part{
		Has: func(place report.Place) bool { return !narrowed || places[place] },
		HasOrg: func(name string) bool {
			return !narrowed || slices.ContainsFunc(orgs, func(o *upgrade.OrgResult) bool { return o.Org.Name == name })
		},
	}
}

// Offers reports whether the list of targets has this one.
func (page *forecastPage) Offers(to string) bool {
	for _, versions := range page.Versions {
		if slices.Contains(texts(versions), to) {
			return true
		}
	}
	return false
}

// OtherProblems leaves out the warnings of an end of life, which have a list of their own.
func (page *forecastPage) OtherProblems() problem.List {
	listed := map[string]bool{}
	for _, o := range page.Overstays {
		listed[o.EndOfLife.String()] = true
	}
	return slices.DeleteFunc(slices.Clone(page.Problems), func(p problem.Problem) bool { return listed[p.Message] })
}

// lanesOf orders the clusters as releases pass through them.
func lanesOf(rows []*report.Row, outlooks []forecast.Cluster) (lanes []lane) {
	byPlace := make(map[report.Place]*report.Row, len(rows))
	for _, row := range rows {
		byPlace[row.Place] = row
	}
	depths := map[[2]string]int{}
	for _, c := range outlooks {
		if row := byPlace[c.Place]; row != nil {
			lanes = append(lanes, lane{Row: row, Outlook: c})
			if key := [2]string{row.OrgID, row.Sector}; depths[key] == 0 {
				depths[key] = len(row.Settings.Upstream(row.Sector))
			}
		}
	}
	slices.SortStableFunc(lanes, func(a, b lane) int {
		return cmp.Or(naturally(a.Org, b.Org), cmp.Compare(a.Addon, b.Addon), cmp.Compare(a.Stream, b.Stream),
			cmp.Compare(depths[[2]string{a.OrgID, a.Sector}], depths[[2]string{b.OrgID, b.Sector}]), naturally(a.Sector, b.Sector))
	})
	return lanes
}

func (q *request) newTimeline(lanes []lane, entries []*journal.Entry, now time.Time) timeline {
	t := timeline{start: now.Add(-past).Truncate(day), end: now.Add(past / 2), now: now, Lanes: lanes}
	events := map[[2]string][]*journal.Entry{}
	for _, e := range entries {
		if e.Pool == "" && e.At.After(t.start) && !e.At.After(now) {
			events[[2]string{e.ClusterID, e.Addon}] = append(events[[2]string{e.ClusterID, e.Addon}], e)
		}
	}
	for _, l := range lanes {
		for _, h := range l.Outlook.Hops {
			if end := h.Done.Add(h.Done.Sub(t.start) / 8); end.After(t.end) {
				t.end = end
			}
		}
	}
	const mostTicks = 6
	every := (t.end.Sub(t.start)/mostTicks/day + 1) * day
	for at := t.start; at.Add(every / 2).Before(t.end); at = at.Add(every) {
		t.Ticks = append(t.Ticks, tick{t.place(at), at.Format("Jan 2")})
	}
	t.Now = t.place(now)
	for i := range lanes {
		l := &lanes[i]
		if i == 0 || l.Org != lanes[i-1].Org || l.Sector != lanes[i-1].Sector || l.Addon == "" && l.Stream != lanes[i-1].Stream {
			l.Heading = l.Org + " / " + cmp.Or(l.Sector, "no sector")
			if q.SeveralStreams() {
				l.Heading += " (" + string(l.Stream) + ")"
			}
		}
		t.draw(l, events[[2]string{l.ClusterID, l.Addon}], q.snapshot)
	}
	return t
}

func (t *timeline) place(at time.Time) float64 {
	return float64(int(1e4*float64(at.Sub(t.start))/float64(t.end.Sub(t.start)))) / 100
}

func (t *timeline) draw(l *lane, events []*journal.Entry, s *snapshot) {
	add := func(name, note string, since time.Time) {
		v, _ := version.Parse(name)
		l.Bars = append(l.Bars, bar{X: t.place(since), Version: name, Text: name + note, Tone: s.tone(l.Stream, v), Coming: since.After(t.now)})
	}
	for _, e := range events {
		switch e.Kind {
		case journal.Failed:
			l.Failures = append(l.Failures, tick{t.place(e.At), "The upgrade to " + e.Version + " failed at " + timetext.When(e.At)})
		case journal.Finished:
			if l.Bars == nil {
				add(e.From, "", t.start)
			}
			add(e.Version, " since "+timetext.When(e.At), e.At)
		}
	}
	if l.Bars == nil {
		add(l.Outlook.Version, "", t.start)
	} else if l.Bars[len(l.Bars)-1].Version != l.Outlook.Version {
		add(l.Outlook.Version, "", t.now)
	}
	for _, h := range l.Outlook.Hops {
		add(h.Version, ", forecast for "+timetext.When(h.At), h.Done)
	}
	end := 100.0
	for i := range slices.Backward(l.Bars) {
		l.Bars[i].Width, end = end-l.Bars[i].X, l.Bars[i].X
	}
}
