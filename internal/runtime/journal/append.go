package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"drover/internal/runtime/state"
)

const (
	// Prefix is followed by a date in UTC, a slash and a page's name.
	Prefix = "drover/journal/"
	format = 1
)

// Book is a part of the journal with pages of its own, so that a thousand deploys a day
// cost the readers of upgrades nothing.
type Book string

// The books.
const (
	Upgrades Book = ""
	Deploys  Book = "-deploys"
)

func (b Book) prefix() string { return "drover/journal" + string(b) + "/" }

// page is one immutable object: entries of one day that were recorded together.
type page struct {
	Format  int     `json:"format"`
	Entries []Entry `json:"entries"`
}

// Append records entries among the upgrades.
func Append(ctx context.Context, store state.Store, entries ...Entry) error {
	return Upgrades.Append(ctx, store, entries...)
}

// Append records entries. It may be repeated after a failure: readers drop an id that they have seen.
func (b Book) Append(ctx context.Context, store state.Store, entries ...Entry) error {
	days := map[string][]Entry{}
	for _, e := range entries {
		day := e.At.UTC().Format(time.DateOnly)
		days[day] = append(days[day], e)
	}
	for _, day := range slices.Sorted(maps.Keys(days)) {
		text, err := json.Marshal(page{Format: format, Entries: days[day]})
		if err != nil {
			return err
		}
		key := fmt.Sprintf("%s%s/%s-%s", b.prefix(), day, days[day][0].At.UTC().Format("150405"), digest(text))
		if _, err := store.Put(ctx, key, text, ""); err != nil && !errors.Is(err, state.ErrConflict) {
			return fmt.Errorf("write the journal: %w", err)
		}
	}
	return nil
}

// digest ends a page's name.
func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
