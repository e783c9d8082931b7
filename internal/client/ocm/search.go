package ocm

import (
	"net/url"
	"slices"
	"strings"
)

// OCM's limit on URLs is unpublished; these keep well under the usual 8 KB.
const (
	// maxSearchValues leaves the answer short of a full page, which would cost a look at the next.
	maxSearchValues = pageSize - 1
	// maxSearchBytes bounds the encoded values, leaving room in 6 KB for the rest of the URL.
	maxSearchBytes = 5500
)

// quote makes text a string of OCM's search language.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// inBatches returns "field in (…)" conditions that together name each value once.
// No values give no conditions: an empty one would match everything.
func inBatches(field string, values []string) []string {
	var conditions, batch []string
	size := 0
	flush := func() {
		if len(batch) > 0 {
			conditions = append(conditions, field+" in ("+strings.Join(batch, ",")+")")
		}
		batch, size = batch[:0], 0
	}
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		quoted := quote(value)
		cost := len(url.QueryEscape(quoted + ","))
		if len(batch) == maxSearchValues || size+cost > maxSearchBytes {
			flush()
		}
		batch, size = append(batch, quoted), size+cost
	}
	flush()
	return conditions
}
