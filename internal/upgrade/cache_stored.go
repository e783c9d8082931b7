package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
)

const (
	factsPrefix = "drover/facts/"
	factsFormat = 1
	// leastToStore is the number of members from which a document spares clearly more requests than it costs.
	leastToStore = 20
)

// storedFacts is a rollout's Cache as a document, for a process that makes one pass. Losing it only costs requests.
type storedFacts struct {
	Format int `json:"format"`
	// At is when the pass began that stored it. With MaxAge, it gives each member's expiry.
	At     time.Time `json:"at"`
	MaxAge string    `json:"maxAge"`
	// Members are by cluster id.
	Members map[string]memberFacts `json:"members"`

	revision state.Revision
}

// memberFacts is cached as it is stored. A list that was not read is absent, which differs from an empty one.
type memberFacts struct {
	Version  version.Version `json:"version,omitzero"`
	Idle     bool            `json:"idle,omitempty"`
	Booked   bool            `json:"booked,omitempty"`
	AtRest   bool            `json:"atRest,omitempty"`
	Pools    []storedPool    `json:"pools,omitzero"`
	Agreed   []string        `json:"agreed,omitzero"`
	Channels []string        `json:"channels,omitzero"`
}

// storedPool is a plan.Pool with the names of its fields in the document.
type storedPool struct {
	ID        string            `json:"id"`
	Version   version.Version   `json:"version"`
	Available []version.Version `json:"available,omitempty"`
	Paused    bool              `json:"paused,omitempty"`
}

// convert keeps an absent list absent, and an empty one empty.
func convert[From, To any](list []From, to func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = to(item)
	}
	return converted
}

func listOf[T any](f plan.Fact[[]T]) []T {
	if !f.Read() {
		return nil
	}
	return append([]T{}, f.Value...)
}

func factOf[T any](list []T) plan.Fact[[]T] {
	if list == nil {
		return plan.Fact[[]T]{}
	}
	return plan.Known(list)
}

// watchesOthers reports whether a write turns on other people's upgrades without a booking here: a publisher's
// failures and pools decide for its inheritors, and a rule may have any booking withdrawn.
func (r *rolloutPass) watchesOthers() bool {
	return r.draft.Publishes || slices.ContainsFunc(r.rollout.Members, func(m *plan.Member) bool { return m.Terms.WithdrawAny })
}

func (r *rolloutPass) storesFacts() bool {
	members := r.rollout.Members
	if r.pass.reconciler.StoreFactsFor <= 0 || !r.pass.apply || r.rollout.OnlyBrakes {
		return false
	}
	return len(slices.DeleteFunc(slices.Clone(members), alwaysRead)) >= leastToStore
}

// openCache returns the process's cache, or one that is filled from the state; nil where nothing may be remembered.
func (r *rolloutPass) openCache(ctx context.Context) *Cache {
	if r.watchesOthers() {
		return nil
	}
	if !r.storesFacts() {
		return r.pass.reconciler.Cache
	}
	cache := NewCache(r.pass.reconciler.StoreFactsFor)
	key := factsPrefix + r.rollout.ID.Key()
	doc, err := r.pass.store.Get(ctx, key)
	if err == nil || errors.Is(err, state.ErrNotFound) {
		r.stored = &storedFacts{revision: doc.Revision}
	}
	if err == nil {
		err = cache.restore(r.rollout.ID, doc.Value, r.org.result.At)
	}
	if err != nil && !errors.Is(err, state.ErrNotFound) {
		r.note(r.org.org.Warning("the remembered facts in %s cannot be read, so every cluster is read afresh: %v", key, err))
	}
	return cache
}

// restore takes all of a document's facts or none.
func (c *Cache) restore(id plan.ID, text []byte, now time.Time) error {
	var stored storedFacts
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	if stored.Format != factsFormat {
		return fmt.Errorf("their format is %d, and this drover reads format %d", stored.Format, factsFormat)
	}
	// Another limit gives other expiries, and a time in the future says nothing of a fact's age.
	if stored.MaxAge != c.maxAge.String() || stored.At.After(now) || now.Sub(stored.At) > c.maxAge {
		return nil
	}
	for clusterID, f := range stored.Members {
		pools := convert(f.Pools, func(p storedPool) plan.Pool { return plan.Pool(p) })
		c.entries[cacheKey{id, clusterID}] = cached{
			expires: c.expiry(clusterID, stored.At), version: f.Version, idle: f.Idle, booked: f.Booked, atRest: f.AtRest,
			pools: factOf(pools), agreed: factOf(f.Agreed), channels: factOf(f.Channels),
		}
	}
	return nil
}

// storeFacts writes back a cache that came from the state. Only this pass has it, so it takes no lock.
func (r *rolloutPass) storeFacts(ctx context.Context) {
	if r.stored == nil || ctx.Err() != nil {
		return
	}
	next := storedFacts{Format: factsFormat, At: r.org.result.At, MaxAge: r.cache.maxAge.String(), Members: map[string]memberFacts{}}
	for _, m := range r.rollout.Members {
		if e, ok := r.cache.entries[cacheKey{r.rollout.ID, m.ID}]; ok {
			pools := convert(listOf(e.pools), func(p plan.Pool) storedPool { return storedPool(p) })
			next.Members[m.ID] = memberFacts{
				Version: e.version, Idle: e.idle, Booked: e.booked, AtRest: e.atRest,
				Pools: pools, Agreed: listOf(e.agreed), Channels: listOf(e.channels),
			}
		}
	}
	if _, err := state.Save(ctx, r.pass.store, factsPrefix+r.rollout.ID.Key(), next, r.stored.revision); err != nil {
		r.note(r.org.org.Warning("%v; the next pass reads more", err))
	}
}
