package web

import (
	"cmp"
	"slices"
	"strings"

	"drover/internal/upgrade/report"
)

// naturally compares runs of digits as numbers, so that prod-70 comes before prod-188.
func naturally(a, b string) int {
	for i, j := 0, 0; i < len(a) && j < len(b); {
		x, y := digitsAt(a, i), digitsAt(b, j)
		if x == "" || y == "" {
			if a[i] != b[j] {
				return cmp.Compare(a[i], b[j])
			}
			i, j = i+1, j+1
			continue
		}
		i, j = i+len(x), j+len(y)
		x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func digitsAt(text string, from int) string {
	to := from
	for to < len(text) && '0' <= text[to] && text[to] <= '9' {
		to++
	}
	return text[from:to]
}

// sortByName orders the clusters within each rollout, and leaves the rollouts where they are.
func sortByName[T any](items []T, place func(T) *report.Place) {
	for len(items) > 0 {
		first := place(items[0])
		end := slices.IndexFunc(items, func(item T) bool {
			p := place(item)
			return p.OrgID != first.OrgID || p.Rollout != first.Rollout || p.Addon != first.Addon || p.Stream != first.Stream
		})
		if end < 0 {
			end = len(items)
		}
		slices.SortStableFunc(items[:end], func(a, b T) int { return naturally(place(a).Cluster, place(b).Cluster) })
		items = items[end:]
	}
}
