package web

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"drover/internal/lib/version"
	"drover/internal/runtime/journal"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

const (
	// noSector stands in a URL for the clusters without one.
	noSector = "-"
	// endOfLifeFirst is the one value of sort.
	endOfLifeFirst = "end-of-life"
)

// Narrowed reports whether the URL asks for only some of the clusters.
func (q *request) Narrowed() bool {
	return q.has("org", "q", "sector", "version", "status", "reason", "brake")
}

func (q *request) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return q.Param(name) != "" })
}

func (q *request) inOrg(name, id string) bool {
	org := q.Param("org")
	return org == "" || org == name || org == id
}

// shownOrgs is the passes of the organizations that the URL asks for.
func (q *request) shownOrgs() *upgrade.Result {
	orgs := slices.DeleteFunc(slices.Clone(q.Result.Orgs), func(o *upgrade.OrgResult) bool { return !q.inOrg(o.Org.Name, o.Org.ID) })
	return &upgrade.Result{Problems: q.Result.Problems, Orgs: orgs}
}

// filtered returns the rows that the URL asks for.
func (q *request) filtered() ([]*report.Row, error) {
	status := plan.Status(q.Param("status"))
	if status != "" && !slices.Contains(report.Statuses(), status) {
		return nil, refusal{http.StatusBadRequest, fmt.Sprintf("There is no status %q.", status)}
	}
	q.noteSlips()
	sector, running, words := q.Param("sector"), version.Plain(q.Param("version")), q.words()
	held, braked := q.heldFor(plan.Reason(q.Param("reason"))), q.under(q.Param("brake"))
	rows := slices.DeleteFunc(slices.Clone(q.rows), func(row *report.Row) bool {
		wanted := q.inOrg(row.Org, row.OrgID) && inSector(sector, row.Sector) && isVersion(running, row.Version) &&
			(status == "" || status == row.Status) && held(row) && braked(row) && mentions(row, words)
		return !wanted
	})
	if q.Param("sort") == endOfLifeFirst {
		slices.SortStableFunc(rows, byEndOfLife)
	}
	return rows, nil
}

func inSector(wanted, sector string) bool {
	return wanted == "" || wanted == sector || wanted == noSector && sector == ""
}

// isVersion lets a minor stand for all its versions.
func isVersion(wanted, v string) bool {
	return wanted == "" || wanted == v || strings.HasPrefix(v, wanted+".")
}

func anyRow(*report.Row) bool { return true }

// heldFor matches any hold of a cluster. A halt also counts for those that it would hold once they are offered the version.
func (q *request) heldFor(reason plan.Reason) func(*report.Row) bool {
	if reason == "" {
		return anyRow
	}
	halted := func(*report.Row) bool { return false }
	if reason == plan.HoldHalted {
		halted = q.underAny(func(b report.Brake) bool { return b.Kind == report.Halt })
	}
	return func(row *report.Row) bool {
		return row.HeldBy == reason || halted(row) || slices.ContainsFunc(row.Standing.Holds, func(h plan.Hold) bool { return h.Reason == reason })
	}
}

// under matches the clusters that a banner counts.
func (q *request) under(key string) func(*report.Row) bool {
	if key == "" {
		return anyRow
	}
	return q.underAny(func(b report.Brake) bool { return brakeKey(b) == key })
}

func (q *request) underAny(wanted func(report.Brake) bool) func(*report.Row) bool {
	covered := map[[2]string]bool{}
	for _, b := range report.Brakes(q.shownOrgs()) {
		if wanted(b) {
			for _, id := range b.ClusterIDs {
				covered[[2]string{id, b.Addon}] = true
			}
		}
	}
	return func(row *report.Row) bool {
		return covered[[2]string{row.ClusterID, row.Addon}] || row.ClusterID == "" && covered[[2]string{row.Place.Cluster, row.Addon}]
	}
}

func (q *request) words() []string { return strings.Fields(strings.ToLower(q.Param("q"))) }

// hasAll reports whether each word is somewhere in the text, in any order.
func hasAll(text string, words []string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func mentions(row *report.Row, words []string) bool {
	if len(words) == 0 {
		return true
	}
	fields := append([]string{row.Label(), row.ClusterID, row.Provider, row.Sector, row.Version, string(row.Status), row.Reason}, row.Standing.Member.Policy.Workloads...)
	if row.Stream == plan.Kubernetes {
		fields = append(fields, "v"+row.Version)
	}
	return hasAll(strings.Join(fields, " "), words)
}

// noteSlips tells of filters that name nothing, since an empty list looks like good news.
func (q *request) noteSlips() {
	note := func(param, noun string, known func() []string) {
		if typed := q.Param(param); typed != "" && !slices.Contains(known(), typed) {
			q.Caveats.Slips = append(q.Caveats.Slips, fmt.Sprintf("There is no %s %q.", noun, typed))
		}
	}
	note("kind", "event", func() []string { return texts(journal.Kinds()) })
	note("sort", "order of rows", func() []string { return []string{endOfLifeFirst} })
	note("reason", "reason", func() (codes []string) {
		for _, e := range plan.Entries() {
			codes = append(codes, string(e.Reason))
		}
		return codes
	})
	if len(q.rows) == 0 {
		return
	}
	note("sector", "sector", func() []string { return append(q.SectorNames(), noSector) })
	note("org", "organization or fleet", func() (names []string) {
		for _, o := range q.Result.Orgs {
			names = append(names, o.Org.Name, o.Org.ID)
		}
		return names
	})
}

// SectorNames are those that have clusters, in the organizations that are shown.
func (q *request) SectorNames() []string {
	names := map[string]bool{}
	for _, row := range q.rows {
		if !names[row.Sector] && q.inOrg(row.Org, row.OrgID) {
			names[row.Sector] = true
		}
	}
	if names[""] {
		delete(names, "")
		names[noSector] = true
	}
	return slices.SortedFunc(maps.Keys(names), naturally)
}

// Reasons are those of the holds that some cluster has.
func (q *request) Reasons() []plan.Reason {
	reasons := map[plan.Reason]bool{}
	for _, row := range q.rows {
		for i := range row.Standing.Holds {
			reasons[row.Standing.Holds[i].Reason] = true
		}
	}
	return slices.Sorted(maps.Keys(reasons))
}

func texts[T any](values []T) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = text(v)
	}
	return all
}
