package journal

import (
	"context"
	"slices"
	"strings"
	"time"
)

const (
	// firstStep is about how many entries a search with a limit looks at first.
	firstStep = 200
	// longestStep is the most days that it then takes at once.
	longestStep = 32
	// repeatsWithin is how many entries, from before the oldest day that it reads, it searches for the first record of a repeat.
	repeatsWithin = 1000
)

// latest goes back through the days in growing steps, until it has enough entries.
func (r *reading) latest(ctx context.Context, days []string, yield func(*Entry) bool) error {
	recent, err := r.lastPages(ctx, days, firstStep)
	if err != nil {
		return err
	}
	step := span{since: r.Until, until: r.Until}
	for _, o := range recent {
		if step.since.IsZero() || o.oldest.Before(step.since) {
			step.since = o.oldest
		}
	}

	var found []*Entry
	for length := 1; ; length = min(2*length, longestStep) {
		if step.since.Before(r.Since) {
			step.since = r.Since
		}
		if found, err = r.stepBack(ctx, days, step, found); err != nil {
			return err
		}
		if len(found) >= r.Limit || step.since.Equal(r.Since) {
			break
		}
		step = span{r.goBack(days, step.since, length), step.since}
	}
	for _, e := range last(found, r.Limit) {
		if !yield(e) {
			break
		}
	}
	return nil
}

// goBack returns the beginning of the nth day with pages that begins before a time; zero if that is the first day.
func (r *reading) goBack(days []string, from time.Time, n int) time.Time {
	for i := r.daysThrough(days, from.Add(-time.Nanosecond)) - n; i > 0; i-- {
		if begins, err := time.Parse(time.DateOnly, r.Book.dateOf(days[i])); err == nil {
			return begins
		}
	}
	return time.Time{}
}

// daysBefore counts the days before that of a time.
func (r *reading) daysBefore(days []string, t time.Time) int {
	n, _ := slices.BinarySearchFunc(days, dateAt(t), func(folder, date string) int { return strings.Compare(r.Book.dateOf(folder), date) })
	return n
}

// daysThrough also counts the day of that time.
func (r *reading) daysThrough(days []string, t time.Time) int { return r.daysBefore(days, t.Add(day)) }

// stepBack puts a span's latest entries before those that were found after it, of which it drops the repeats.
func (r *reading) stepBack(ctx context.Context, days []string, step span, later []*Entry) (found []*Entry, err error) {
	if !step.until.IsZero() {
		days = days[:r.daysThrough(days, step.until.Add(-time.Nanosecond))]
	}
	first := r.daysBefore(days, step.since)
	earlier, err := r.lastPages(ctx, days[:first], repeatsWithin)
	if err != nil {
		return nil, err
	}
	seen := idSet{}
	for _, o := range earlier {
		seen.add(o.ids...)
	}
	err = r.scan(ctx, days[first:], step, seen, func(e *Entry) bool {
		found = append(found, e)
		if len(found)/2 > r.Limit {
			found = slices.Clone(last(found, r.Limit))
		}
		return true
	})
	return append(found, slices.DeleteFunc(later, func(e *Entry) bool { return seen.has(fingerprintOf(e.ID)) })...), err
}

// lastPages outlines the last pages of the days, until it has so many entries from before the end of the search.
func (r *reading) lastPages(ctx context.Context, days []string, entries int) (found []outline, err error) {
	days = slices.Clone(days)
	slices.Reverse(days)
	for keys, err := range batches(ctx, r.Store, days) {
		if err != nil {
			return nil, err
		}
		slices.Sort(keys)
		slices.Reverse(keys)
		for some := range slices.Chunk(keys, sideBySide) {
			outlines, err := r.outlines(ctx, some)
			if err != nil {
				return nil, err
			}
			for _, o := range outlines {
				if len(o.ids) == 0 || (span{until: r.Until}).endsBy(o.oldest) {
					continue
				}
				found, entries = append(found, o), entries-len(o.ids)
				if entries <= 0 {
					return found, nil
				}
			}
		}
	}
	return found, nil
}

func (r *reading) outlines(ctx context.Context, keys []string) ([]outline, error) {
	outlines := make([]outline, len(keys))
	return outlines, r.eachPage(ctx, keys, func(i int, text []byte) error {
		if o, ok := skim(keys[i], text); ok {
			outlines[i] = o
			return nil
		}
		entries, err := decode(ctx, r.Store, keys[i], text)
		outlines[i] = outlineOf(entries)
		return err
	})
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
