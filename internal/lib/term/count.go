package term

import (
	"strconv"
	"time"
)

// Count writes a number with a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Span rounds a wait to the unit that a person would use.
func Span(d time.Duration) string {
	switch {
	case d < 2*time.Hour:
		return Count(max(1, int(d.Round(time.Minute).Minutes())), "minute")
	case d < 48*time.Hour:
		return Count(int(d.Round(time.Hour).Hours()), "hour")
	default:
		return Count(int(d.Hours()/24+0.5), "day")
	}
}
