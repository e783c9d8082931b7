package web

import (
	"fmt"
	"net/url"
	"strconv"

	"drover/internal/upgrade/report"
)

const pageSize = 100

func text(v any) string { return fmt.Sprint(v) }

func clusterPath(orgID, clusterID string) string {
	return "/clusters/" + url.PathEscape(orgID) + "/" + url.PathEscape(clusterID)
}

// mark is a shape for a status or a kind of event, so that none is told by colour alone.
func mark(code any) string {
	switch text(code) {
	case "up-to-date", "finished", "current", "arrives", "deployed", "on-track", "check-passed":
		return "✓"
	case "booking", "scheduled", "booked":
		return "◔"
	case "upgrading", "started", "deploying":
		return "▶"
	case "waiting", "later", "behind", "old":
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
	case "stuck", "failed", "invalid", "not-ready", "unreadable", "interrupted", "failing", "late", "unreachable", "check-failed":
		return "▲"
	case "unknown":
		return "?"
	}
	return "•"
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
