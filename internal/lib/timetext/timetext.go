// Package timetext writes times and durations as drover's messages and rules have them.
package timetext

import (
	"fmt"
	"strings"
	"time"
)

// When writes a time as messages do.
func When(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Span writes a duration as rules take it: 1h30m, 48h, 90d.
func Span(d time.Duration) string {
	if d > 48*time.Hour && d%(24*time.Hour) == 0 {
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
