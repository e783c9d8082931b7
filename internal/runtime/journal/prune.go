package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"drover/internal/runtime/state"
)

const (
	// Retention covers a yearly audit, with a month to spare.
	Retention = 400 * day
	prunedKey = "drover/journal-pruned"
)

// pruned notes the day of the last pruning, so that other passes of that day list nothing.
type pruned struct {
	Format int    `json:"format"`
	Day    string `json:"day"`
}

// Prune deletes the pages of days that are past Retention, once a day.
func Prune(ctx context.Context, store state.Store, now time.Time) error {
	var last pruned
	today := pruned{format, now.UTC().Format(time.DateOnly)}
	revision, err := state.LoadOwn(ctx, store, prunedKey, format, &last)
	if err != nil || last == today {
		return err
	}
	keys, err := Pages(ctx, store, time.Time{}, now.Add(-Retention-day))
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
