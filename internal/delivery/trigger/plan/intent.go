package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Patience is how long an intent that keeps failing holds back newer changes.
const Patience = time.Hour

// KindStartPipeline is the kind of every action.
const KindStartPipeline = "start-pipeline"

// Action is one deploy of a saas file to an environment. Its trigger, ref and reason are those of its first change.
type Action struct {
	Kind        string `json:"kind"`
	SaasFile    string `json:"saasFile"`
	Environment string `json:"environment"`
	// Reason is in qontract-reconcile's words, which other programs parse.
	Reason  string  `json:"reason"`
	Trigger Trigger `json:"trigger"`
	Ref     string  `json:"ref"`
	// ID is the hash of the change: the run's label, and the webhook's delivery id.
	ID string `json:"id"`
}

// Write replaces the JSON at a state key. An empty Old is an absent one.
type Write struct {
	Key string `json:"key"`
	Old string `json:"old"`
	New string `json:"new"`
}

// Intent is an action with the writes that follow it.
type Intent struct {
	Sequence int64     `json:"sequence"`
	Action   Action    `json:"action"`
	Writes   []Write   `json:"writes"`
	Since    time.Time `json:"since"`
	// Started is set once the run is known to exist, after which it may be pruned.
	Started bool `json:"started,omitempty"`
}

// Ledger is the firing history of one saas file in one environment.
type Ledger struct {
	// Sequence is that of the last intent. It makes a change that comes again a new one.
	Sequence int64   `json:"sequence"`
	Open     *Intent `json:"open,omitempty"`
}

// After returns the value that a key will have once the open intents are finished.
func After(ledgers map[string]Ledger, environment, key, stored string) string {
	if open := ledgers[environment].Open; open != nil {
		for _, w := range open.Writes {
			if w.Key == key && w.Old == stored {
				return w.New
			}
		}
	}
	return stored
}

// Yields reports whether an intent that just failed to start should give way to a newer one.
func (i Intent) Yields(refused bool, now time.Time) bool {
	return !i.Started && (refused || now.Sub(i.Since) >= Patience)
}

// Absorb returns the intent with the writes of an older one that will never start. Nothing is lost,
// because a run deploys every target of the environment as it is then.
func (i Intent) Absorb(older Intent) Intent {
	i.Writes = slices.Clone(i.Writes)
	for _, w := range older.Writes {
		at := slices.IndexFunc(i.Writes, func(newer Write) bool { return newer.Key == w.Key })
		switch {
		case at < 0:
			i.Writes = append(i.Writes, w)
		case i.Writes[at].Old == w.New:
			i.Writes[at].Old = w.Old
		}
	}
	i.seal()
	return i
}

// seal sets the id, which depends on nothing but the change, so that a restored store arrives at it again.
func (i *Intent) seal() {
	slices.SortFunc(i.Writes, func(a, b Write) int { return strings.Compare(a.Key, b.Key) })
	hash := sha256.New()
	fmt.Fprintf(hash, "%d", i.Sequence)
	for _, w := range i.Writes {
		for _, part := range []string{w.Key, w.Old, w.New} {
			fmt.Fprintf(hash, " %d:%s", len(part), part)
		}
	}
	// A label's value has at most 63 characters.
	i.Action.ID = hex.EncodeToString(hash.Sum(nil)[:20])
}
