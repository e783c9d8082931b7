package upgrade

import (
	"context"
	"fmt"
	"time"

	"drover/internal/state"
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
	o := r.org
	var history plan.History
	historyAt, err := state.Load(ctx, o.Store, r.ID.Key(), &history)
	if err != nil {
		return err
	}
	evidence, evidenceAt, err := loadEvidence(ctx, o.Store, r.ID)
	if err != nil {
		return err
	}
	history, evidence = r.checkGap(history, evidence, now)
	r.History, r.Evidence = history.Advance(r.Members, now), evidence.Advance(r.witnesses(), r.Watch, now)
	if !o.apply || o.onlyBrakes || len(r.Members) == 0 && historyAt == "" {
		return nil
	}
	o.atStart(ctx, r.ID)
	if _, err := state.Save(ctx, o.Store, r.ID.Key(), r.History, historyAt); err != nil {
		return fmt.Errorf("store the soak history: %w", err)
	}
	if _, err := state.Save(ctx, o.Store, evidencePrefix+r.ID.Key(), evidenceDocument{evidenceFormat, r.Evidence}, evidenceAt); err != nil {
		return fmt.Errorf("store the evidence of soak: %w", err)
	}
	return nil
}

// witnesses is nobody while a rule cannot be read, since that rule may discount this very time.
func (r *rolloutPass) witnesses() []*plan.Member {
	for _, rule := range r.org.Book.Rules {
		if rule.Unreadable != "" && rule.Match.Reaches(r.org.Subject()) {
			return nil
		}
	}
	return r.Members
}
