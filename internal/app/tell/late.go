package tell

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/plan"
)

const (
	latePrefix = "drover/late/"
	lateFormat = 1
)

// lateness is the deadlines of one rollout that are known to be missed.
type lateness struct {
	Format int `json:"format"`
	// Missed gives the target and its date, by cluster id.
	Missed map[string]string `json:"missed,omitempty"`
	// Outbox is stored with the turn that it tells of, so that a kill loses no entry and repeats none.
	Outbox []journal.Entry `json:"outbox,omitempty"`
}

// JournalLate adds an entry for each cluster whose deadline has turned late or unreachable, and reports whether it added any.
// A cluster gets another only after it has been on track, or for another target or date.
func JournalLate(ctx context.Context, store state.Store, judged *upgrade.Result, now time.Time) (added bool, err error) {
	if judged == nil || judged.WrongClock() {
		return false, nil
	}
	for _, org := range judged.Orgs {
		for _, rollout := range org.Rollouts {
			some, failure := journalLate(ctx, store, org, rollout, judged.Deadline, now)
			added, err = added || some, errors.Join(err, failure)
		}
	}
	return added, err
}

func journalLate(ctx context.Context, store state.Store, org *upgrade.OrgResult, rollout *upgrade.RolloutResult, verdicts *deadline.Fleet, now time.Time) (added bool, err error) {
	var dated []*plan.Member
	for _, m := range rollout.Members {
		if verdicts.Of(m) != nil {
			dated = append(dated, m)
		}
	}
	if len(dated) == 0 {
		return false, nil
	}
	key := latePrefix + rollout.ID.Key()
	late := lateness{Format: lateFormat, Missed: map[string]string{}}
	revision, err := state.LoadOwn(ctx, store, key, lateFormat, &late)
	if err != nil {
		return false, err
	}

	before := maps.Clone(late.Missed)
	for _, m := range dated {
		outlook := verdicts.Of(m)
		goal := fmt.Sprintf("%s by %d", outlook.Target, outlook.By.Unix())
		switch {
		case outlook.Verdict == deadline.OnTrack:
			delete(late.Missed, m.ID)
		case outlook.Verdict.Missed() && late.Missed[m.ID] != goal:
			late.Missed[m.ID] = goal
			e := entryOn(journal.DeadlineLate, org, rollout, m, now)
			e.ID, e.Why = idOf(key, m.ID, goal, now.UnixNano()), outlook.String()
			late.Outbox = append(late.Outbox, e)
		}
	}
	if !maps.Equal(before, late.Missed) {
		if revision, err = state.Save(ctx, store, key, late, revision); err != nil {
			return false, unlessConflict(err)
		}
	}
	if len(late.Outbox) == 0 {
		return false, nil
	}
	if err := journal.Append(ctx, store, late.Outbox...); err != nil {
		return false, err
	}
	late.Outbox = nil
	_, err = state.Save(ctx, store, key, late, revision)
	return true, unlessConflict(err)
}

// unlessConflict leaves the work to the process that came first.
func unlessConflict(err error) error {
	if errors.Is(err, state.ErrConflict) {
		return nil
	}
	return err
}

// verdictsOn sums up the verdicts on some clusters. The result that has them may be nil.
func verdictsOn(judged *upgrade.Result, chosen func(*upgrade.OrgResult, *upgrade.RolloutResult, *plan.Member) bool) *deadline.Fleet {
	fleet := &deadline.Fleet{}
	if judged == nil {
		return fleet
	}
	for _, org := range judged.Orgs {
		for _, rollout := range org.Rollouts {
			for _, m := range rollout.Members {
				if outlook := judged.Deadline.Of(m); outlook != nil && chosen(org, rollout, m) {
					fleet.Add(m, outlook)
				}
			}
		}
	}
	return fleet
}
