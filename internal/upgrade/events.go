package upgrade

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/upgrade/plan"
)

// tell queues an event in the ledger, to be stored with the change that it tells of.
func (r *rolloutPass) tell(e plan.Event, now time.Time) {
	id := r.rollout.ID
	entry := journal.Entry{
		At: now.UTC(), Kind: journal.Kind(e.Kind), Actor: journal.ByOther,
		Env: id.Env, OrgID: id.OrgID, Org: r.org.org.Name, Rollout: string(id.Kind), Addon: id.Addon,
		Pool: e.Pool, From: e.From.String(), Version: e.Version.String(), Start: e.Start.UTC(), Why: e.Why,
	}
	if e.Own {
		entry.Actor = journal.ByDrover
	}
	if e.Own && e.Kind == plan.EventBooked {
		entry.Commit = r.pass.Input.Commit
	}
	if m := e.Member; m != nil {
		entry.ClusterID, entry.Cluster, entry.Sector, entry.Hosted = m.ID, m.Name, m.Policy.Sector, m.Hosted
		entry.Workloads = m.Policy.Workloads
	}
	if m := e.Member; m != nil && id.Kind == plan.Fleet {
		entry.Provider, entry.Stream = m.Traits.Provider, string(m.Traits.Stream)
	}
	sum := sha256.Sum256(fmt.Appendln(nil, id.Key(), e.Kind, entry.ClusterID, e.Pool, e.Of, entry.Version))
	entry.ID = hex.EncodeToString(sum[:10])
	r.result.Events = append(r.result.Events, entry)
	r.ledger.Outbox = append(r.ledger.Outbox, entry)
}

// flush moves queued events to the journal. What it cannot move waits for the next pass.
func (r *rolloutPass) flush(ctx context.Context) {
	if len(r.ledger.Outbox) == 0 || ctx.Err() != nil {
		return
	}
	err := journal.Append(ctx, r.pass.store, r.ledger.Outbox...)
	if err == nil {
		r.ledger.Outbox = nil
		err = r.record(ctx)
	}
	if err != nil {
		r.note(r.org.org.Warning("%v; the next pass tries again", err))
	}
}
