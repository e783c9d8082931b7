package upgrade

import (
	"context"
	"fmt"
	"time"

	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
)

const (
	evidencePrefix = "drover/evidence/"
	evidenceFormat = 1
)

type evidenceDocument struct {
	Format int `json:"format"`
	plan.Evidence
}

func loadEvidence(ctx context.Context, store state.Store, id plan.ID) (plan.Evidence, state.Revision, error) {
	var d evidenceDocument
	revision, err := state.LoadOwn(ctx, store, evidencePrefix+id.Key(), evidenceFormat, &d)
	return d.Evidence, revision, err
}

// advanceSoak brings the history and the evidence up to now, and in an apply stores them.
// Each carries its own time, so a kill between the two writes credits nothing twice.
func (r *rolloutPass) advanceSoak(ctx context.Context, now time.Time) error {
	store, rollout := r.pass.store, r.rollout
	var history plan.History
	historyAt, err := state.Load(ctx, store, rollout.ID.Key(), &history)
	if err != nil {
		return err
	}
	evidence, evidenceAt, err := loadEvidence(ctx, store, rollout.ID)
	if err != nil {
		return err
	}
	history, evidence = r.checkGap(history, evidence, now)
	rollout.LastPass = history.CheckIn.Time
	rollout.History = history.Advance(rollout.Members, now)
	rollout.Evidence = evidence.Advance(r.witnesses(), rollout.Watch, now)
	if !r.pass.apply || r.pass.onlyBrakes || len(rollout.Members) == 0 && historyAt == "" {
		return nil
	}
	r.pass.atStart(ctx, rollout.ID)
	if _, err := state.Save(ctx, store, rollout.ID.Key(), rollout.History, historyAt); err != nil {
		return fmt.Errorf("store the soak history: %w", err)
	}
	if _, err := state.Save(ctx, store, evidencePrefix+rollout.ID.Key(), evidenceDocument{evidenceFormat, rollout.Evidence}, evidenceAt); err != nil {
		return fmt.Errorf("store the evidence of soak: %w", err)
	}
	return nil
}

// witnesses is nobody while a rule cannot be read, since that rule may discount this very time.
func (r *rolloutPass) witnesses() []*plan.Member {
	for _, rule := range r.org.result.Book.Rules {
		if rule.Unreadable != "" && rule.Match.Reaches(r.org.result.Subject()) {
			return nil
		}
	}
	return r.rollout.Members
}
