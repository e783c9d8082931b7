package upgrade

import (
	"hash/fnv"
	"maps"
	"sync"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// Cache carries the facts of single clusters from pass to pass. What it gives
// out is marked as remembered, and the planner asks afresh before any write. A
// nil Cache remembers nothing. It is safe for concurrent use.
type Cache struct {
	maxAge time.Duration

	mu      sync.Mutex
	entries map[cacheKey]cached
	told    map[string]time.Time
	swept   time.Time
}

type cacheKey struct {
	rollout   plan.ID
	clusterID string
}

type cached struct {
	expires time.Time
	version version.Version
	pools   plan.Fact[[]plan.Pool]
	// idle is set where no upgrade was listed, and booked where one was.
	idle, booked bool
	// atRest is set where no upgrade was listed while it had nowhere to go, and it has had nowhere to go since.
	atRest           bool
	agreed, channels plan.Fact[[]string]
}

// NewCache returns a cache whose facts are dropped within maxAge of being read.
func NewCache(maxAge time.Duration) *Cache {
	if maxAge <= 0 {
		return nil
	}
	return &Cache{maxAge: maxAge, entries: map[cacheKey]cached{}, told: map[string]time.Time{}}
}

// expiry is the next of a cluster's own evenly spaced instants, which spreads a
// fleet's rereads over the passes.
func (c *Cache) expiry(clusterID string, now time.Time) time.Time {
	hash := fnv.New64a()
	hash.Write([]byte(clusterID))
	// The multiplier scatters ids that differ only in their last characters.
	offset := time.Duration((hash.Sum64() * 0x9E3779B97F4A7C15 >> 1) % uint64(c.maxAge))
	return now.Add(-offset).Truncate(c.maxAge).Add(c.maxAge + offset)
}

// recall gives the members what is remembered of them. It returns those that had a booking, which is
// read on every pass, and those that were at rest.
func (c *Cache) recall(r *plan.Rollout, now time.Time) (booked, atRest map[*plan.Member]bool) {
	if c == nil {
		return nil, nil
	}
	booked, atRest = map[*plan.Member]bool{}, map[*plan.Member]bool{}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range r.Members {
		e, ok := c.entries[cacheKey{r.ID, m.ID}]
		if e.booked {
			booked[m] = true
		}
		if !ok || m.Upgrades.Asked() || e.booked || !e.version.Equal(m.Version) || len(m.Memory.Seen)+len(m.Memory.Intents) > 0 {
			continue
		}
		atRest[m] = e.atRest
		if !now.Before(e.expires) {
			continue
		}
		m.Agreed, m.Channels = e.agreed.Recalled(), e.channels.Recalled()
		m.Pools = e.pools.Recalled()
		if e.idle {
			m.Upgrades = plan.Known[[]plan.Upgrade](nil).Recalled()
		}
	}
	return booked, atRest
}

// alwaysRead reports a member whose upgrades are read in every pass, so that there is nothing to remember.
func alwaysRead(m *plan.Member) bool {
	return m.Traits.ListsOldUpgrades || m.Traits.StartsWhenWritten()
}

// keep remembers what a pass that began at the given time has read of a rollout.
func (c *Cache) keep(r *plan.Rollout, began time.Time) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range r.Members {
		if alwaysRead(m) {
			continue
		}
		key := cacheKey{r.ID, m.ID}
		idle := m.Upgrades.Read() && len(m.Upgrades.Value) == 0
		atRest := idle
		if !m.Upgrades.Current() {
			atRest = c.entries[key].atRest && c.entries[key].version.Equal(m.Version)
		}
		c.entries[key] = cached{
			expires: c.expiry(m.ID, began), version: m.Version, pools: m.Pools, agreed: m.Agreed, channels: m.Channels,
			idle: idle, booked: len(m.Upgrades.Value)+len(m.Memory.Intents) > 0, atRest: atRest && !m.Behind() && !m.Pools.Failed(),
		}
	}
	if began.Sub(c.swept) > c.maxAge {
		c.swept = began
		maps.DeleteFunc(c.entries, func(_ cacheKey, e cached) bool { return began.Sub(e.expires) > c.maxAge })
		maps.DeleteFunc(c.told, func(_ string, until time.Time) bool { return began.After(until) })
	}
}

// tell calls send, unless that succeeded for the same cluster and text a short while ago.
func (c *Cache) tell(clusterID, text string, now time.Time, send func() error) error {
	if c == nil {
		return send()
	}
	key := clusterID + "\n" + text
	c.mu.Lock()
	recent := now.Before(c.told[key])
	c.mu.Unlock()
	if recent {
		return nil
	}
	if err := send(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.told[key] = c.expiry(clusterID, now)
	return nil
}
