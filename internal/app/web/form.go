package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"drover/internal/runtime/journal"
	"drover/internal/upgrade/report"
)

// turnParam alternates on a page that reloads itself: a browser that is sent to the same URL with a fragment only scrolls.
const turnParam = "turn"

// choice is a select. It always offers what the URL says, so that sending the form never drops a filter.
type choice struct {
	Label, Name string
	Options     []option
}

type option struct {
	Value, Text string
	Selected    bool
}

// Choice returns the select for a parameter.
func (q *request) Choice(name string) choice {
	c, values, show := choice{Name: name}, []string(nil), func(value string) string { return strings.ReplaceAll(value, "-", " ") }
	switch name {
	case "org":
		c.Label, values, show = "Organization", q.Orgs, strings.Clone
		if q.HasFleets {
			c.Label = "Organization or fleet"
		}
	case "sector":
		c.Label, values, show = "Sector", q.SectorNames(), sectorText
	case "status":
		c.Label, values = "Status", texts(report.Statuses())
	case "reason":
		c.Label, values = "Held by", texts(q.Reasons())
	case "kind":
		c.Label, values = "Event", texts(journal.Kinds())
	}
	chosen := q.Param(name)
	if chosen != "" && !slices.Contains(values, chosen) {
		values = append([]string{chosen}, values...)
	}
	for _, value := range values {
		c.Options = append(c.Options, option{Value: value, Text: show(value), Selected: value == chosen})
	}
	return c
}

func sectorText(key string) string {
	if key == noSector {
		return "no sector"
	}
	return key
}

// Kept returns the parameters that a form has no control for, to be sent along unseen.
func (q *request) Kept(controls ...string) url.Values {
	kept := maps.Clone(q.query)
	maps.DeleteFunc(kept, func(name string, _ []string) bool {
		return name == "page" || name == turnParam || q.Param(name) == "" || slices.Contains(controls, name)
	})
	return kept
}

// Here returns this page, at the same rows, with some parameters changed.
func (q *request) Here(pairs ...any) string { return link(q.URL.EscapedPath(), q.URL.Query(), pairs) }

// Again is where a page that reloads itself goes. A list that was asked for stays in sight.
func (q *request) Again() string {
	if q.Name != "fleet" || !q.has("q", "sector", "version", "status", "reason", "brake", "sort", "page") {
		return q.Here()
	}
	if q.has(turnParam) {
		return q.Here(turnParam, "") + "#list"
	}
	return q.Here(turnParam, 1) + "#list"
}

// JSON is the address of this page's data.
func (q *request) JSON() string {
	if q.Name == "fleet" {
		return q.JSONAt("/fleet")
	}
	if slices.Contains([]string{"forecast", "history", "deploys", "cluster", "waiting"}, q.Name) {
		return q.JSONAt(q.URL.EscapedPath())
	}
	return "/api/v1/"
}

// JSONAt is a route of the API, with this page's filters.
func (q *request) JSONAt(route string) string {
	return link("/api/v1"+route, q.Kept("theme", "refresh"), nil)
}
