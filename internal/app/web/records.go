package web

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/report"
)

type historyPage struct {
	// Entries are newest first.
	Entries  []journal.Entry `json:"entries"`
	Problems problem.List    `json:"problems"`
	Pager    pager           `json:"-"`
	Kinds    []journal.Kind  `json:"-"`
}

func (q *request) historyOf(ahead *outlook, wanted func(journal.Entry) bool) historyPage {
	page := historyPage{Entries: []journal.Entry{}, Problems: ahead.unread.Sorted(), Kinds: journal.Kinds()}
	for _, e := range slices.Backward(ahead.entries) {
		if wanted(e) {
			page.Entries = append(page.Entries, e)
		}
	}
	if !q.api {
		page.Entries, page.Pager = paged(q, page.Entries)
	}
	return page
}

func (s *site) history(q *request) (any, error) {
	ahead, err := s.outlook(q)
	if err != nil {
		return nil, err
	}
	one := func(name string) []string {
		return slices.DeleteFunc([]string{q.Param(name)}, func(v string) bool { return v == "" })
	}
	filter := journal.Filter{Orgs: one("org"), Sectors: one("sector"), Versions: one("version")}
	kind, search := journal.Kind(q.Param("kind")), strings.ToLower(q.Param("q"))
	return q.historyOf(ahead, func(e journal.Entry) bool {
		return filter.Passes(e) && (kind == "" || kind == e.Kind) &&
			(search == "" || strings.Contains(strings.ToLower(e.Subject()+" "+e.Actor+" "+e.Detail()), search))
	}), nil
}

type clusterPage struct {
	// Rollouts has the cluster's own first, then its add-ons'.
	Rollouts []clusterRollout `json:"rollouts"`
	History  historyPage      `json:"history"`
	// Missing says why there is no forecast or history.
	Missing  string   `json:"missing,omitempty"`
	Timeline timeline `json:"-"`
}

type clusterRollout struct {
	report.Detail
	Forecast *forecast.Cluster `json:"forecast"`
}

func (s *site) cluster(q *request) (any, error) {
	org, name := q.PathValue("org"), q.PathValue("cluster")
	rows := slices.DeleteFunc(slices.Clone(q.rows), func(row *report.Row) bool {
		return row.OrgID != org && row.Org != org || !slices.Contains([]string{row.ClusterID, row.Place.Cluster, row.Standing.Member.ShortName}, name) || name == ""
	})
	if len(rows) == 0 {
		return nil, refusal{http.StatusNotFound, q.noSuchCluster(org, name)}
	}
	q.Title = rows[0].Place.Cluster
	page := &clusterPage{}
	for _, row := range rows {
		page.Rollouts = append(page.Rollouts, clusterRollout{Detail: row.Detail()})
	}
	if ahead, err := s.outlook(q); err != nil {
		page.Missing = err.Error()
	} else {
		page.add(q, rows, ahead)
	}
	return page, nil
}

func (q *request) noSuchCluster(org, name string) string {
	var namesakes []string
	for _, row := range q.rows {
		if row.OrgID == org && path.Base(row.Place.Cluster) == name {
			namesakes = append(namesakes, row.Place.Cluster)
		}
	}
	if len(namesakes) > 0 {
		return "In fleet " + org + ", " + upgrade.Ambiguous(name, namesakes) + "."
	}
	return fmt.Sprintf("No cluster %q of %q has an upgrade policy here.", name, org)
}

func (page *clusterPage) add(q *request, rows []*report.Row, ahead *outlook) {
	lanes := lanesOf(rows, slices.Concat(ahead.forecast.Clusters, ahead.forecast.Addons))
	for _, l := range lanes {
		page.Rollouts[slices.Index(rows, l.Row)].Forecast = &l.Outlook
	}
	page.Timeline = q.newTimeline(lanes, ahead.entries, ahead.forecast.At)
	page.History = q.historyOf(ahead, func(e journal.Entry) bool { return e.ClusterID != "" && e.ClusterID == rows[0].ClusterID })
}
