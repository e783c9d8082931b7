package cron

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func answer(text, after string, zone *time.Location) string {
	s, err := Parse(text)
	if err != nil {
		return "invalid"
	}
	next, ok := s.Next(must(time.Parse(time.RFC3339, after)), zone)
	if !ok {
		return "never"
	}
	return next.Format(time.RFC3339)
}

func TestAgreesWithCroniter(t *testing.T) {
	for _, file := range []string{"testdata/cron.tsv", "testdata/corners.tsv"} {
		for _, line := range strings.Split(strings.TrimSpace(string(must(os.ReadFile(file)))), "\n")[1:] {
			row := strings.Split(line, "\t")
			if got := answer(row[0], row[1], nil); got != row[2] {
				t.Errorf("%q after %s: got %s, want %s", row[0], row[1], got, row[2])
			}
		}
	}
}

func TestOdditiesAreNoted(t *testing.T) {
	for text, want := range map[string]string{
		"0 9-9 * * *":   "hour 9-9 is read as 9 alone; qontract-reconcile reads it as *",
		"0 23/2 * * *":  "hour 23/2 starts at the last value, and so means */2",
		"0 0 30 2 *":    "no date matches it, so it never fires",
		"0 0 * * 2,2#1": "day of week 2,2#1 fires only on the days with # or L",
		"0 9 * * 0-7":   "",
	} {
		if got := strings.Join(must(Parse(text)).Notes(), "; "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCalendarAndClockEdges(t *testing.T) {
	berlin := must(time.LoadLocation("Europe/Berlin"))
	for _, c := range []struct{ name, text, after, want string }{
		{"a range of one", "0 9-9 * * *", "2026-01-01T10:00:00Z", "2026-01-02T09:00:00+01:00"},
		{"no such date", "0 0 30 2 *", "2026-01-01T00:00:00Z", "never"},
		{"skipped", "30 2 * * *", "2026-03-28T12:00:00Z", "2026-03-29T03:00:00+02:00"},
		{"skipped, once", "*/10 2 * * *", "2026-03-29T01:00:00Z", "2026-03-30T02:00:00+02:00"},
		{"repeated", "30 2 * * *", "2026-10-24T12:00:00Z", "2026-10-25T02:30:00+02:00"},
		{"repeated, once", "30 2 * * *", "2026-10-25T01:10:00Z", "2026-10-26T02:30:00+01:00"},
		{"over the end of a leap year", "0 0 2 1 *", "2040-12-01T00:00:00Z", "2041-01-02T00:00:00+01:00"},
	} {
		if got := answer(c.text, c.after, berlin); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

// randomField returns a field's text and, worked out apart from the parser, what it matches.
func randomField(r *rand.Rand, low, high int) (string, func(int) bool) {
	a, b, step := low+r.IntN(high-low+1), low+r.IntN(high-low+1), 1+r.IntN(4)
	switch kind := r.IntN(4); {
	case kind == 0:
		return "*", func(int) bool { return true }
	case kind == 1 || a == b:
		return fmt.Sprintf("%d,%d", a, b), func(n int) bool { return n == a || n == b }
	case a > b:
		return fmt.Sprintf("%d-%d", a, b), func(n int) bool { return n >= a || n <= b }
	}
	return fmt.Sprintf("%d-%d/%d", a, b, step), func(n int) bool { return n >= a && n <= b && (n-a)%step == 0 }
}

// scan walks minute by minute, and fires when the clocks first reach or pass a matching reading.
func scan(after time.Time, matches func(time.Time) bool) (time.Time, bool) {
	wall := func(t time.Time) time.Time { return time.Unix(t.Unix()+offset(t), 0).UTC() }
	t := after.Truncate(time.Minute).Add(-3 * time.Hour)
	for seen := wall(t); t.Sub(after) < 10*24*time.Hour; t = t.Add(time.Minute) {
		for seen.Before(wall(t)) {
			seen = seen.Add(time.Minute)
			if t.After(after) && matches(seen) {
				return t, true
			}
		}
	}
	return t, false
}

func TestNextEqualsAScanOfEveryMinute(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"} {
		zone := must(time.LoadLocation(name))
		for range 400 {
			minute, inMinute := randomField(r, 0, 59)
			hour, inHour := randomField(r, 0, 23)
			day, inDay := randomField(r, 1, 31)
			month, inMonth := randomField(r, 1, 12)
			weekday, inWeekday := randomField(r, 0, 6)
			text := strings.Join([]string{minute, hour, day, month, weekday}, " ")
			after := time.Unix(1767225600+r.Int64N(4*365*secondsPerDay), 0).In(zone)
			if _, change := after.ZoneBounds(); !change.IsZero() && r.IntN(2) == 0 {
				after = change.Add(time.Duration(r.IntN(240)-120) * time.Minute)
			}
			want, soon := scan(after, func(w time.Time) bool {
				return inMinute(w.Minute()) && inHour(w.Hour()) && inDay(w.Day()) && inMonth(int(w.Month())) && inWeekday(int(w.Weekday()))
			})
			got, ok := must(Parse(text)).Next(after, zone)
			if soon && !got.Equal(want) || !soon && ok && got.Before(want) {
				t.Fatalf("%q after %s: got %s; the scan stopped at %s (found: %t)", text, after, got, want, soon)
			}
		}
	}
}

func TestNextDoesNotAllocate(t *testing.T) {
	s, zone, at := must(Parse("0 9 * * 2#1")), must(time.LoadLocation("Europe/Berlin")), time.Unix(1767225600, 0)
	if n := testing.AllocsPerRun(100, func() { at, _ = s.Next(at, zone) }); n != 0 {
		t.Errorf("%v allocations a call", n)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"* * * * *", "5-55/10 22-2 L nov-feb L5,2#1", "@daily", "0 0 15W * ?"} {
		f.Add(text, int32(1767225600))
	}
	f.Fuzz(func(t *testing.T, text string, seconds int32) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0)
		next, ok := s.Next(after, nil)
		if again, _ := s.Next(next.Add(-time.Second), nil); ok && (!next.After(after) || !again.Equal(next)) {
			t.Errorf("%q after %s: got %s, and %s from just before that", s, after, next, again)
		}
	})
}

func BenchmarkNext(b *testing.B) {
	s, at := must(Parse("0 13 * * 1-4")), time.Unix(1767225600, 0)
	for b.Loop() {
		s.Next(at, nil)
	}
}
