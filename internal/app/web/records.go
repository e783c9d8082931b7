package web

import (
	"fmt"
	"net/http"
	"path"
	"slices"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/report"
)

type historyPage struct {
	// Entries are newest first.
	Entries  []*journal.Entry `json:"entries"`
	Problems problem.List     `json:"problems"`
	Pager    pager            `json:"-"`
}

func (q *request) historyOf(ahead *outlook, wanted func(journal.Entry) bool) historyPage {
	page := historyPage{Entries: []*journal.Entry{}, Problems: ahead.unread.Sorted()}
	for _, e := range slices.Backward(ahead.entries) {
		if wanted(*e) {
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
	q.noteSlips()
	inOrg, kind, words := q.ofOrg(), journal.Kind(q.Param("kind")), q.words()
	sector, release := q.Param("sector"), version.Plain(q.Param("version"))
	return q.historyOf(ahead, func(e journal.Entry) bool {
		return inOrg(e) && isKind(e, kind) && ofSector(e, sector) && ofVersion(e, release) &&
			(len(words) == 0 || hasAll(fmt.Sprintln(e.Kind, e.Subject(), e.Sector, e.Actor, e.Detail()), words))
	}), nil
}

// isKind counts an order to halt as a halt.
func isKind(e journal.Entry, kind journal.Kind) bool {
	ordersHalt := e.Kind == journal.OrderGiven && e.Order != nil && e.Order.Kind == brake.OrderHalt
	return kind == "" || kind == e.Kind || kind == journal.Halted && ordersHalt
}

func ofSector(e journal.Entry, sector string) bool {
	return e.Order == nil && inSector(sector, e.Sector) || sector == "" || journal.Filter{Sectors: []string{sector}}.Passes(e)
}

func ofVersion(e journal.Entry, release string) bool {
	return isVersion(release, e.Version) || journal.Filter{Versions: []string{release}}.Passes(e)
}

// ofOrg matches the entries of the organization in the URL. An order that names none belongs to those
// that have a cluster or sector which it names, or if it names neither, to all.
func (q *request) ofOrg() func(journal.Entry) bool {
	if !q.has("org") {
		return func(journal.Entry) bool { return true }
	}
	filter := journal.Filter{Orgs: []string{q.Param("org")}}
	for _, o := range q.shownOrgs().Orgs {
		filter.Orgs = append(filter.Orgs, o.Org.Name, o.Org.ID)
	}
	clusters, sectors := map[string]bool{}, map[string]bool{}
	for _, row := range q.rows {
		if q.inOrg(row.Org, row.OrgID) {
			sectors[row.Sector] = true
			for _, name := range namesOf(row) {
				clusters[name] = true
			}
		}
	}
	reaches := func(named []string, known map[string]bool) bool {
		return len(named) == 0 || slices.ContainsFunc(named, func(name string) bool { return known[name] })
	}
	return func(e journal.Entry) bool {
		if o := e.Order; o != nil && len(o.Match.Orgs) == 0 {
			return reaches(o.Match.Clusters, clusters) && reaches(o.Match.Sectors, sectors)
		}
		return filter.Passes(e)
	}
}

// namesOf returns all that an order may call a cluster.
func namesOf(row *report.Row) []string {
	m := row.Standing.Member
	names := []string{m.Name, m.ShortName, m.ID, m.ExternalID, row.Org + "/" + m.Name, row.OrgID + "/" + m.Name}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// ofCluster matches a cluster's events, and the orders that name it.
func ofCluster(row *report.Row) func(journal.Entry) bool {
	filter := journal.Filter{Orgs: []string{row.Org, row.OrgID}, Clusters: namesOf(row)}
	return func(e journal.Entry) bool {
		if e.ClusterID != "" && row.ClusterID != "" {
			return e.ClusterID == row.ClusterID
		}
		return filter.Passes(e)
	}
}

type clusterPage struct {
	// Rollouts has the cluster's own first, then its add-ons'.
	Rollouts []clusterRollout `json:"rollouts"`
	History  historyPage      `json:"history"`
	// Missing says why there is no forecast or history.
	Missing  string   `json:"missing,omitempty"`
	Timeline timeline `json:"-"`
	Pager    pager    `json:"-"`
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
	if len(rows) == 0 && q.unread(org) {
		return nil, refusal{http.StatusServiceUnavailable, fmt.Sprintf("No pass has been able to read the clusters of %q yet.", org)}
	}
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
	page.History = q.historyOf(ahead, ofCluster(rows[0]))
	page.Pager = page.History.Pager
}
