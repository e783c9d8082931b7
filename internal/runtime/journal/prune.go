package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"drover/internal/runtime/state"
)

// Retention covers a yearly audit, with a month to spare.
const Retention = 400 * day

// pruned notes the day of the last pruning, so that other passes of that day list nothing.
type pruned struct {
	Format int    `json:"format"`
	Day    string `json:"day"`
}

// Prune prunes the upgrades.
func Prune(ctx context.Context, store state.Store, now time.Time) error {
	return Upgrades.Prune(ctx, store, now)
}

// Prune deletes the pages of days that are past Retention, once a day.
func (b Book) Prune(ctx context.Context, store state.Store, now time.Time) error {
	prunedKey := "drover/journal" + string(b) + "-pruned"
	var last pruned
	today := pruned{format, now.UTC().Format(time.DateOnly)}
	revision, err := state.LoadOwn(ctx, store, prunedKey, format, &last)
	if err != nil || last == today {
		return err
	}
	keys, err := b.pages(ctx, store, time.Time{}, now.Add(-Retention-day))
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := store.Delete(ctx, key); err != nil {
			return fmt.Errorf("prune the journal: %w", err)
		}
	}
	if _, err := state.Save(ctx, store, prunedKey, today, revision); !errors.Is(err, state.ErrConflict) {
		return err
	}
	return nil
}
