package web

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// ending is the clusters whose minor reaches its end of life on one date.
type ending struct {
	At       time.Time   `json:"at"`
	Stream   plan.Stream `json:"stream"`
	Minor    string      `json:"minor"`
	Clusters int         `json:"clusters"`
	Passed   bool        `json:"passed"`
}

// endings are by date.
func endings(rows []*report.Row, now time.Time) []ending {
	counts := map[ending]int{}
	for _, row := range rows {
		if !row.EndOfLife.IsZero() {
			counts[ending{At: row.EndOfLife, Stream: row.Stream, Minor: row.Standing.Member.Version.Minor().String()}]++
		}
	}
	all := []ending{}
	for e, n := range counts {
		e.Clusters, e.Passed = n, !e.At.After(now)
		all = append(all, e)
	}
	slices.SortFunc(all, func(a, b ending) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Stream, b.Stream), naturally(a.Minor, b.Minor))
	})
	return all
}

// byEndOfLife puts the clusters whose date is not known last.
func byEndOfLife(a, b *report.Row) int {
	if a.EndOfLife.IsZero() || b.EndOfLife.IsZero() {
		return b.EndOfLife.Compare(a.EndOfLife)
	}
	return a.EndOfLife.Compare(b.EndOfLife)
}

// overstay is a cluster that the forecast leaves on a minor past its end of life.
type overstay struct {
	report.Place
	EndOfLife *forecast.EndOfLife `json:"endOfLife"`
}

// overstays are by date.
func overstays(clusters []forecast.Cluster) []overstay {
	all := []overstay{}
	for _, c := range clusters {
		if c.EndOfLife != nil {
			all = append(all, overstay{c.Place, c.EndOfLife})
		}
	}
	slices.SortStableFunc(all, func(a, b overstay) int { return a.EndOfLife.At.Compare(b.EndOfLife.At) })
	return all
}
