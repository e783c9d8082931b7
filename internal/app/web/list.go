package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

const (
	pageSize = 100
	// noSector stands in a URL for the clusters without one.
	noSector = "-"
)

func text(v any) string { return fmt.Sprint(v) }

func clusterPath(orgID, clusterID string) string {
	return "/clusters/" + url.PathEscape(orgID) + "/" + url.PathEscape(clusterID)
}

// mark is a shape for a status or a kind of event, so that none is told by colour alone.
func mark(code any) string {
	switch text(code) {
	case "up-to-date", "finished", "current", "arrives", "deployed":
		return "✓"
	case "booking", "scheduled", "booked":
		return "◔"
	case "upgrading", "started", "deploying":
		return "▶"
	case "waiting", "later", "behind":
		return "‖"
	case "halt", "halted", "never":
		return "■"
	case "freeze", "coming-freeze":
		return "❄"
	case "skip", "approval-wanted":
		return "‖"
	case "approval":
		return "✓"
	case "expedite":
		return "»"
	case "stuck", "failed", "invalid", "not-ready", "unreadable", "interrupted":
		return "▲"
	case "unknown":
		return "?"
	}
	return "•"
}

func (q *request) inOrg(name, id string) bool {
	org := q.Param("org")
	return org == "" || org == name || org == id
}

// filtered returns the rows that the URL asks for.
func (q *request) filtered() ([]*report.Row, error) {
	if status := plan.Status(q.Param("status")); status != "" && !slices.Contains(report.Statuses(), status) {
		return nil, refusal{http.StatusBadRequest, fmt.Sprintf("There is no status %q.", status)}
	}
	sector, running, status, reason := q.Param("sector"), version.Plain(q.Param("version")), q.Param("status"), q.Param("reason")
	words := strings.Fields(strings.ToLower(q.Param("q")))
	var rows []*report.Row
	for _, row := range q.rows {
		if q.inOrg(row.Org, row.OrgID) && (sector == "" || sector == row.Sector || sector == noSector && row.Sector == "") &&
			(running == "" || running == row.Version) && (status == "" || status == string(row.Status)) &&
			(reason == "" || reason == string(row.HeldBy)) && mentions(row, words) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func mentions(row *report.Row, words []string) bool {
	if len(words) == 0 {
		return true
	}
	fields := append([]string{row.Label(), row.ClusterID, row.Provider, row.Sector, row.Version, string(row.Status), row.Reason}, row.Standing.Member.Policy.Workloads...)
	if row.Stream == plan.Kubernetes {
		fields = append(fields, "v"+row.Version)
	}
	all := strings.ToLower(strings.Join(fields, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
}

// pager says which part of a list is shown. Previous and Next are 0 where there is none.
type pager struct{ From, To, Total, Previous, Next int }

func paged[T any](q *request, items []T) ([]T, pager) {
	pages := max(1, (len(items)+pageSize-1)/pageSize)
	page, _ := strconv.Atoi(q.Param("page"))
	page = min(max(page, 1), pages)
	p := pager{From: (page-1)*pageSize + 1, To: min(page*pageSize, len(items)), Total: len(items), Previous: page - 1, Next: (page + 1) % (pages + 1)}
	return items[p.From-1 : p.To], p
}

func (s *site) clusters(q *request) (any, error) {
	rows, err := q.filtered()
	clusters := make([]report.Cluster, len(rows))
	for i, row := range rows {
		clusters[i] = row.Full()
	}
	return map[string][]report.Cluster{"clusters": clusters}, err
}
