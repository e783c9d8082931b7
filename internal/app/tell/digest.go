package tell

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/notify"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

const (
	day = 24 * time.Hour
	// sectionLines is how many lines a part of the digest shows.
	sectionLines = 6
)

// digest returns today's, if it is due, for the organizations that have not had it.
// Each is marked on its own, so it does not matter which shard or run has which.
func (r *Round) digest(ctx context.Context, wished wishes, had func(string) bool) []notify.Message {
	today := r.Now.UTC().Truncate(day)
	if len(wished) == 0 || r.Partial || r.Now.Before(today.Add(r.DigestAt)) {
		return nil
	}
	date := today.Format(time.DateOnly)
	part := &upgrade.Result{At: r.Pass.At}
	var ids, names []string
	for _, org := range r.Pass.Orgs {
		id := idOf(notify.Digest, date, org.Org.ID)
		if had(id) || org.Locked {
			continue
		}
		if narrowed := narrow(org, wished); narrowed != nil {
			part.Orgs, ids, names = append(part.Orgs, narrowed), append(ids, id), append(names, org.Org.Name)
		}
	}
	if len(ids) == 0 {
		return nil
	}

	title := strings.Join(names, ", ")
	if len(names) > sectionLines {
		title = term.Count(len(names), "organization")
	}
	waiting, brakes := waitsAndBrakes(part)
	lines := slices.Concat(
		section("Could not be read", unread(part), ""),
		section("Moved in the last 24 hours", r.moved(ctx, part, wished), "nothing"),
		section("Next", r.next(part), "nothing is booked, or due within 24 hours"),
		section("Waits for a person", waiting, "nothing"),
		section("Brakes", brakes, "none"),
		section("Deadlines", r.deadlines(part, wished), ""),
	)
	if r.PublicURL != "" {
		lines = append(lines, r.PublicURL)
	}
	return []notify.Message{{ID: idOf(ids), Kind: string(notify.Digest), Text: "Digest of " + date + " for " + title, Lines: lines, Covers: ids}}
}

// narrow returns a copy with only the clusters that are wished for, or nil if it is known to have none.
func narrow(org *upgrade.OrgResult, wished wishes) *upgrade.OrgResult {
	if !slices.ContainsFunc(wished, func(w wish) bool { return w.match.Reaches(org.Subject()) }) {
		return nil
	}
	narrowed := *org
	narrowed.Rollouts = nil
	for _, rollout := range org.Rollouts {
		other := func(m *plan.Member) bool { return !wished.cover(notify.Digest, rollout.Subject(m, org.Subject())) }
		kept := *rollout
		kept.Standings = slices.DeleteFunc(slices.Clone(rollout.Standings), func(s plan.Standing) bool { return other(s.Member) })
		kept.Rollout = new(*rollout.Rollout)
		kept.Members = slices.DeleteFunc(slices.Clone(rollout.Members), other)
		kept.Sleepers = slices.DeleteFunc(slices.Clone(rollout.Sleepers), other)
		if len(kept.Standings) > 0 || kept.Stopped {
			narrowed.Rollouts = append(narrowed.Rollouts, &kept)
		}
	}
	if len(narrowed.Rollouts) == 0 && !org.Problems.Failed() {
		return nil
	}
	return &narrowed
}

// section is left out where it has no lines and no word for that.
func section(title string, lines []string, none string) []string {
	switch {
	case len(lines) == 0 && none == "":
		return nil
	case len(lines) == 0:
		return []string{title + ": " + none}
	}
	shown := []string{title + ":"}
	for _, line := range lines[:min(len(lines), sectionLines)] {
		shown = append(shown, "• "+line)
	}
	if more := len(lines) - sectionLines; more > 0 {
		shown = append(shown, fmt.Sprintf("• and %d more", more))
	}
	return shown
}

func unread(part *upgrade.Result) (lines []string) {
	for _, org := range part.Orgs {
		if len(org.Rollouts) == 0 || slices.ContainsFunc(org.Rollouts, func(r *upgrade.RolloutResult) bool { return r.Stopped }) {
			lines = append(lines, org.Org.Name+", so what follows may lack its clusters; see drover upgrades status")
		}
	}
	return lines
}

// moved counts the day's upgrades for each version.
func (r *Round) moved(ctx context.Context, part *upgrade.Result, wished wishes) (lines []string) {
	entries, problems := (journal.Search{Store: r.Store, Since: r.Now.Add(-day)}).All(ctx)
	if len(problems) > 0 {
		lines = append(lines, "not all is known, since the journal could not be read in full")
	}
	counted := []journal.Kind{journal.Started, journal.Finished, journal.Failed, journal.Stuck, journal.Withdrawn, journal.Cancelled}
	var releases []string
	kinds := map[string][]journal.Kind{}
	for _, e := range entries {
		if !slices.Contains(counted, e.Kind) ||
			!slices.ContainsFunc(part.Orgs, func(o *upgrade.OrgResult) bool { return o.Org.ID == e.OrgID }) ||
			!slices.ContainsFunc(wished, func(w wish) bool { return r.concerns(w.match, e) }) {
			continue
		}
		release := strings.TrimSpace(e.Addon + " " + e.Version)
		if e.Pool != "" {
			release += " on node pools"
		}
		if kinds[release] == nil {
			releases = append(releases, release)
		}
		kinds[release] = append(kinds[release], e.Kind)
	}
	for _, release := range releases {
		lines = append(lines, release+": "+notify.Tally(kinds[release]))
	}
	return lines
}

// next lists what is under way or booked, and then the slots of the coming day in their order.
func (r *Round) next(part *upgrade.Result) (lines []string) {
	var due []string
	for _, row := range report.Rows(part) {
		to, slot, found := nextSlot(row.Standing)
		switch {
		case row.Status == plan.Upgrading || row.Status == plan.Scheduled || row.Status == plan.Booking:
			lines = append(lines, row.Label()+": "+row.Reason)
		case found && slot.Sub(r.Now) <= day:
			due = append(due, fmt.Sprintf("%s: %s to %s", timetext.When(slot), row.Label(), to))
		}
	}
	slices.Sort(due)
	return append(lines, due...)
}

func waitsAndBrakes(part *upgrade.Result) (waiting, brakes []string) {
	for _, b := range report.Brakes(part) {
		line := b.Message + " [" + b.Reach() + "]"
		switch b.Kind {
		case report.ApprovalWanted, report.Stuck:
			waiting = append(waiting, line)
		case report.Approval:
		default:
			brakes = append(brakes, line)
		}
	}
	for _, row := range report.Rows(part) {
		needsPerson := row.Status == plan.Failed || row.Status == plan.Invalid
		if row.Status == plan.Waiting {
			h, _ := row.Standing.MainHold()
			needsPerson = h.Entry().Rank == plan.RankPerson
		}
		if needsPerson {
			waiting = append(waiting, row.Label()+": "+row.Reason)
		}
	}
	return waiting, brakes
}

func (r *Round) deadlines(part *upgrade.Result, wished wishes) []string {
	fleet := verdictsOn(r.Judged, func(org *upgrade.OrgResult, rollout *upgrade.RolloutResult, m *plan.Member) bool {
		return slices.ContainsFunc(part.Orgs, func(o *upgrade.OrgResult) bool { return o.Org.ID == org.Org.ID }) &&
			wished.cover(notify.Digest, rollout.Subject(m, org.Subject()))
	})
	switch {
	case len(fleet.Members) > 0:
		return []string{fleet.Headline()}
	case forecast.HasDeadlines(part):
		return []string{"this run has no verdicts; drover upgrades status gives them"}
	}
	return nil
}
