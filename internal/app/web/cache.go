package web

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

const (
	// idleShare keeps forecasts to a fifth of the time, however often the page is loaded.
	idleShare = 4
	// outlookWithin bounds the reading of the journal, and the forecast.
	outlookWithin = 5 * time.Minute
	// watchedFor is how long after the last look an outdated forecast is kept, to be shown while the next is worked out.
	watchedFor = 30 * time.Minute
	// entriesKept is how long the journal's entries stay in memory after a page has last shown some.
	entriesKept = time.Hour
)

// snapshot is the latest passes, prepared for pages. It never changes.
type snapshot struct {
	// Result has the last known state of the organizations in old. Forecasts go by current, which has not.
	Result, current *upgrade.Result
	old             []oldOrg
	Problems        problem.List
	Orgs            []string
	HasFleets       bool
	rows            []*report.Row
	// versions are those that clusters run or are offered, newest first.
	versions map[plan.Stream][]version.Version
}

// outlook is what takes too long to work out during a request.
type outlook struct {
	of *snapshot
	// entries are only those that say how long upgrades take, unless whole is set.
	entries  []*journal.Entry
	whole    bool
	unread   problem.List
	forecast *forecast.Forecast
	err      error
}

// cache works things out when they are first looked at, so an unwatched dashboard costs nothing unless there is a deadline.
type cache struct {
	Config
	ctx    context.Context
	reader *journal.Reader

	mu     sync.Mutex
	latest *snapshot
	ahead  *outlook
	// working is closed when the outlook under way is done; rested is when the next may start.
	working chan struct{}
	rested  time.Time
	// watched is when an outlook was last asked for.
	watched time.Time
	// shown is when a page last showed entries of the journal.
	shown time.Time
}

func (c *cache) snapshot() *snapshot {
	result := &upgrade.Result{}
	if c.Upgrades != nil {
		result = c.Upgrades()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.latest.isOf(result) {
		shown, old := c.withLastKnown(result)
		c.latest = newSnapshot(shown)
		c.latest.current, c.latest.old = result, old
	}
	return c.latest
}

func (s *snapshot) isOf(result *upgrade.Result) bool {
	return s != nil && slices.Equal(s.current.Orgs, result.Orgs) && slices.Equal(s.current.Problems, result.Problems)
}

// DropOutdated lets go of passes that later ones have replaced. Without it, one look at a page keeps a second copy of the fleet in memory for good.
func (d *Dashboard) DropOutdated() {
	c := d.cache
	if c.Upgrades == nil {
		return
	}
	result := c.Upgrades()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.latest.isOf(result) {
		c.latest = nil
	}
	if c.ahead != nil && !c.ahead.of.isOf(result) && time.Since(c.watched) > watchedFor {
		c.ahead = nil
	}
}

func newSnapshot(result *upgrade.Result) *snapshot {
	s := &snapshot{Result: result, Problems: result.AllProblems(), rows: report.Rows(result)}
	sortByName(s.rows, func(row *report.Row) *report.Place { return &row.Place })
	for _, org := range result.Orgs {
		s.Orgs = append(s.Orgs, org.Org.Name)
		s.HasFleets = s.HasFleets || org.Org.IsFleet
	}
	slices.SortFunc(s.Orgs, naturally)
	versions := map[plan.Stream]map[string]version.Version{}
	for _, row := range s.rows {
		if m := row.Standing.Member; row.Addon == "" && !m.Version.IsZero() {
			if versions[row.Stream] == nil {
				versions[row.Stream] = map[string]version.Version{}
			}
			versions[row.Stream][row.Version] = m.Version
			for _, v := range m.Available {
				versions[row.Stream][v.String()] = v
			}
		}
	}
	s.versions = map[plan.Stream][]version.Version{}
	for stream, known := range versions {
		s.versions[stream] = slices.SortedFunc(maps.Values(known), newestFirst)
	}
	return s
}

func newestFirst(a, b version.Version) int { return b.Compare(a) }

// SeveralStreams reports whether a page must say which stream it means.
func (s *snapshot) SeveralStreams() bool { return len(s.versions) > 1 }

var errNotYet = errors.New("The forecast and the history are being worked out. Reload in a moment.") //nolint:staticcheck // It is a page's text.

// outlook returns the newest there is after a wait of at most patience, which may be that of an earlier pass.
func (c *cache) outlook(ctx context.Context, of *snapshot, patience time.Duration) (*outlook, error) {
	c.mu.Lock()
	c.watched = time.Now()
	whole := time.Since(c.shown) < entriesKept
	outdated := (c.ahead == nil || c.ahead.of != of || c.ahead.err != nil) && !time.Now().Before(c.rested)
	if c.working == nil && (outdated || whole && c.ahead != nil && !c.ahead.whole) {
		c.working = make(chan struct{})
		go c.lookAhead(of, whole)
	}
	working := c.working
	c.mu.Unlock()
	if working != nil {
		select {
		case <-working:
		case <-ctx.Done():
		case <-time.After(patience):
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ahead == nil {
		return nil, errNotYet
	}
	return c.ahead, c.ahead.err
}

// wholeOutlook is outlook for a page that shows entries of the journal.
func (c *cache) wholeOutlook(ctx context.Context, of *snapshot, patience time.Duration) (*outlook, error) {
	c.mu.Lock()
	c.shown = time.Now()
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// The one under way may have begun without them.
	for range 2 {
		if ahead, err := c.outlook(ctx, of, patience); err != nil || ahead.whole {
			return ahead, err
		}
	}
	return nil, errNotYet
}

func (c *cache) lookAhead(of *snapshot, whole bool) {
	began, o := time.Now(), &outlook{of: of, whole: whole}
	ctx, cancel := context.WithTimeout(c.ctx, outlookWithin)
	defer cancel()
	if c.reader == nil || whole != (c.reader.Wanted == nil) {
		c.reader = &journal.Reader{}
		if !whole {
			c.reader.Wanted = forecast.Times
		}
	}
	c.reader.Store = c.Store()
	if c.reader.Store != nil {
		o.entries, o.unread = c.reader.Since(ctx, c.Now().Add(-forecast.LookBack))
	}
	o.forecast, o.err = forecast.Run(ctx, of.current, forecast.Options{
		Interval: c.Interval, Durations: forecast.DurationsFrom(slices.Values(o.entries)), Advise: forecast.QuickToAdvise(of.current),
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.working)
	c.ahead, c.working = o, nil
	if took := time.Since(began); took > time.Second {
		c.rested = time.Now().Add(idleShare * took)
	}
}
