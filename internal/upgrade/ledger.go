package upgrade

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
)

const (
	ledgerPrefix = "drover/rollouts/"
	ledgerFormat = 1
	// forgetAfter is how long the memory of a cluster that left the rollout is kept,
	// so that a short absence or an empty answer from OCM loses nothing.
	forgetAfter = 7 * 24 * time.Hour
)

// ledger is drover's own document about one rollout: intents, back-off, the
// upgrades last seen and those that failed.
type ledger struct {
	Format int `json:"format"`
	// Members are by cluster id.
	Members  map[string]entry `json:"members"`
	Failures []plan.Failure   `json:"failures,omitempty"`
	// Outbox holds events until the journal has them, so that a kill loses none.
	Outbox []journal.Entry `json:"outbox,omitempty"`

	store    state.Store
	key      string
	revision state.Revision
	saved    []byte
	// kept are the ids of absent clusters that are not to be forgotten.
	kept []string
}

type entry struct {
	Name string `json:"name"`
	plan.Memory
	// Gone is when the cluster was first missed.
	Gone time.Time `json:"gone,omitzero"`
}

func loadLedger(ctx context.Context, store state.Store, id plan.ID) (l *ledger, err error) {
	l = &ledger{Format: ledgerFormat, Members: map[string]entry{}, store: store, key: ledgerPrefix + id.Key()}
	l.revision, err = state.LoadOwn(ctx, store, l.key, ledgerFormat, l)
	if err != nil {
		return nil, err
	}
	for _, e := range l.Members {
		for i := range e.Seen {
			s := &e.Seen[i]
			s.Phase = cmp.Or(s.Phase, plan.PhaseOf(s.State))
		}
	}
	l.saved, err = json.Marshal(l)
	return l, err
}

func storedFailures(ctx context.Context, store state.Store, id plan.ID, where home) plan.Fact[[]plan.Failure] {
	l, err := loadLedger(ctx, store, id)
	if err != nil {
		return plan.FactOf[[]plan.Failure](nil, err)
	}
	return plan.FactOf(where.failures(ctx, store, id, l.Failures))
}

// keepProof returns how far a sleeping cluster has passed its checks, and keeps that for as long as it sleeps.
func (l *ledger) keepProof(clusterID string) *plan.Proof {
	e := l.Members[clusterID]
	if e.Proof != nil {
		e.Proof = e.Proof.Interrupted("the cluster takes no part")
		l.Members[clusterID], l.kept = e, append(l.kept, clusterID)
	}
	return e.Proof
}

// save stores the members' memory if it changed, unless someone else has written since.
func (l *ledger) save(ctx context.Context, members []*plan.Member, now time.Time) error {
	entries := map[string]entry{}
	for id, e := range l.Members {
		if e.Gone.IsZero() {
			e.Gone = now.UTC()
		}
		if now.Sub(e.Gone) < forgetAfter || slices.Contains(l.kept, id) {
			entries[id] = e
		}
	}
	for _, m := range members {
		if m.Memory.IsZero() {
			delete(entries, m.ID)
		} else {
			entries[m.ID] = entry{Name: m.Name, Memory: m.Memory}
		}
	}
	l.Format, l.Members = ledgerFormat, entries
	text, err := json.Marshal(l)
	if err != nil || bytes.Equal(text, l.saved) {
		return err
	}
	revision, err := l.store.Put(ctx, l.key, text, l.revision)
	if err != nil {
		return fmt.Errorf("store %s: %w", l.key, err)
	}
	l.revision, l.saved = revision, text
	return nil
}
