package upgrade

import (
	"context"
	"errors"
	"time"

	"drover/internal/upgrade/plan"
)

// A save of the ledger costs in proportion to its size. So a large one stores the intents of many turns at once,
// and their outcomes with the next batch: each write then costs the same at any size. To a later pass, a kill
// within a batch looks like a kill right after each of its intents was stored.
const (
	// A batch has one more turn for each so many members, or bytes of the ledger.
	membersPerTurn = 32
	bytesPerTurn   = 16 << 10
	// batchLasts leaves each turn most of sendWithin.
	batchLasts = time.Minute
)

// batch is the turns whose intents are stored already.
type batch struct {
	recorded time.Time
	// left counts its turns that have not begun.
	left int
}

func (r *rolloutPass) batchSize() int {
	return max(r.pass.reconciler.LeastBatch, 1+len(r.rollout.Members)/membersPerTurn, 1+len(r.ledger.saved)/bytesPerTurn)
}

// enterBatch makes sure that the first of the coming turns is in a batch, unless each write is to be stored by itself.
func (r *rolloutPass) enterBatch(ctx context.Context, coming [][]plan.Action) error {
	now := r.pass.now()
	if b := r.batch; b != nil && b.left > 0 && now.Sub(b.recorded) < batchLasts {
		b.left--
		return nil
	}
	turns := coming[:min(len(coming), r.batchSize())]
	if len(turns) == 1 {
		return r.endBatch(ctx)
	}
	if err := errors.Join(ctx.Err(), r.org.lock.Renew(ctx)); err != nil {
		return err
	}

	// Only the stored memory has these intents. Each member's own gets them as they are sent.
	before := map[*plan.Member]plan.Memory{}
	for _, actions := range turns {
		for _, a := range actions {
			if _, kept := before[a.Member]; !kept {
				before[a.Member] = a.Member.Memory
			}
			a.Member.Memory = a.Member.Memory.Intend(a, r.org.lock.Generation, now)
		}
	}
	err := r.ledger.save(ctx, r.rollout.Members, now)
	for m, memory := range before {
		m.Memory = memory
	}
	if err == nil {
		r.batch = &batch{recorded: now, left: len(turns) - 1}
	}
	return err
}

// endBatch stores the outcomes, and drops the intents that were never sent.
func (r *rolloutPass) endBatch(ctx context.Context) error {
	if r.batch == nil {
		return nil
	}
	r.batch = nil
	return r.record(ctx)
}
