// Package record keeps what became of each target's deploys: the last attempt, the commit
// that it runs, and its last good commits.
package record

import (
	"slices"
	"time"
)

// keptGood is how many good commits a record holds.
const keptGood = 10

// Result is how an attempt ended.
type Result string

// The results.
const (
	Running   Result = "running"
	Succeeded Result = "succeeded"
	Failed    Result = "failed"
	// Interrupted is never stored: it is an attempt that should have ended by now.
	Interrupted Result = "interrupted"
)

// Attempt is one deploy of one target. Its result is that of the whole deploy, as in promotions.
type Attempt struct {
	// Sequence orders the deploys of a saas file in an environment.
	Sequence int    `json:"sequence"`
	Ref      string `json:"ref"`
	// Commit is empty if the ref could not be resolved, or the target is deleted.
	Commit     string    `json:"commit,omitempty"`
	ConfigHash string    `json:"configHash,omitempty"`
	Delete     bool      `json:"delete,omitempty"`
	Started    time.Time `json:"started"`
	// Deadline is when a running attempt has ended at the latest.
	Deadline time.Time `json:"deadline,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	Result   Result    `json:"result"`
	Cause    string    `json:"cause,omitempty"`
}

// ResultAt tells an attempt that is running from one whose process died.
func (a Attempt) ResultAt(now time.Time) Result {
	if a.Result == Running && now.After(a.Deadline) {
		return Interrupted
	}
	return a.Result
}

// Good is a commit whose deploy succeeded.
type Good struct {
	Commit string    `json:"commit"`
	At     time.Time `json:"at"`
}

// Record is what is known of one target.
type Record struct {
	Last Attempt `json:"last"`
	// Deployed is the last ended attempt that reached the cluster, even if it then failed. Nil is unknown.
	Deployed *Attempt `json:"deployed,omitempty"`
	// Good holds each commit once, the latest first. One that failed later stays.
	Good []Good `json:"good,omitempty"`
}

// end takes in an ended attempt. Rollouts are awaited outside the lock, so a later one may have begun or ended.
func (r *Record) end(a Attempt, reached bool) {
	if reached && (r.Deployed == nil || r.Deployed.Sequence <= a.Sequence) {
		r.Deployed = &a
	}
	if r.Last.Sequence > a.Sequence {
		// The rollout that it saw may have been the later one's, so its commit is not proven good.
		return
	}
	r.Last = a
	if a.Result == Succeeded && a.Commit != "" && !a.Delete {
		others := slices.DeleteFunc(r.Good, func(g Good) bool { return g.Commit == a.Commit })
		r.Good = append([]Good{{a.Commit, a.Ended}}, others[:min(len(others), keptGood-1)]...)
	}
}
