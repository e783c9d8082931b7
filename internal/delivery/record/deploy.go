package record

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"drover/internal/delivery/saas"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
)

// longestCause bounds the bytes kept of a cause.
const longestCause = 2000

// Target is one that takes part in a deploy.
type Target struct {
	*saas.Target
	Commit string
}

// Deploy records one deploy of a saas file in an environment. Without a store it records nothing.
type Deploy struct {
	Store state.Store
	// Targets share their file and environment.
	Targets []Target
	// Why is what started it. Like a cause, it must hold no secret.
	Why string

	// sequence is 0 until the start is stored.
	sequence int
	started  time.Time
}

func (d *Deploy) idle() bool { return d.Store == nil || len(d.Targets) == 0 }

func (d *Deploy) key() string { return key(d.Targets[0].File.Name, d.Targets[0].Environment()) }

// Start is called under the deploy's lock, before its first write to a cluster.
func (d *Deploy) Start(ctx context.Context, now, deadline time.Time) error {
	if d.idle() {
		return nil
	}
	d.started = now.UTC()
	var sequence int
	err := update(ctx, d.Store, d.key(), func(u *Unit) {
		u.Sequence++
		sequence = u.Sequence
		for _, t := range d.Targets {
			a := d.attempt(t, sequence)
			a.Deadline = deadline.UTC()
			u.ensure(t.Target).Last = a
		}
	})
	if err == nil {
		d.sequence = sequence
	}
	return errors.Join(err, d.note(ctx, journal.Started, d.Why, now))
}

// End records the result: a success if cause is empty. reached says whether a target's objects
// got to its cluster. A deploy that never started, for want of the lock, goes only into the journal.
func (d *Deploy) End(ctx context.Context, now time.Time, cause string, reached func(*saas.Target) bool) error {
	if d.idle() {
		return nil
	}
	result, kind := Succeeded, journal.Finished
	if cause != "" {
		result, kind = Failed, journal.Failed
	}
	if len(cause) > longestCause {
		cause = strings.ToValidUTF8(cause[:longestCause], "") + "..."
	}
	var err error
	if !d.started.IsZero() {
		err = update(ctx, d.Store, d.key(), func(u *Unit) {
			sequence := d.sequenceIn(u)
			for _, t := range d.Targets {
				a := d.attempt(t, sequence)
				a.Ended, a.Result, a.Cause = now.UTC(), result, cause
				u.ensure(t.Target).end(a, result == Succeeded || reached(t.Target))
			}
		})
	}
	return errors.Join(err, d.note(ctx, kind, cause, now), journal.Deploys.Prune(ctx, d.Store, now))
}

// sequenceIn numbers a deploy whose start could not be stored: as the latest, unless a later one has begun.
func (d *Deploy) sequenceIn(u *Unit) int {
	if d.sequence != 0 {
		return d.sequence
	}
	for _, r := range u.Targets {
		if r != nil && r.Last.Started.After(d.started) {
			return 0
		}
	}
	u.Sequence++
	return u.Sequence
}

func (d *Deploy) attempt(t Target, sequence int) Attempt {
	// A configuration without a hash is only not compared.
	hash, _ := t.ConfigHash()
	return Attempt{Sequence: sequence, Ref: t.Ref, Commit: t.Commit, ConfigHash: hash, Delete: t.Delete, Started: d.started, Result: Running}
}

// note writes an entry for each target into the journal.
func (d *Deploy) note(ctx context.Context, kind journal.Kind, why string, now time.Time) error {
	id := rand.Text()
	entries := make([]journal.Entry, len(d.Targets))
	for i, t := range d.Targets {
		entries[i] = journal.Entry{
			ID: fmt.Sprintf("deploy-%s-%s-%d", kind, id, i), At: now.UTC(), Kind: kind, Actor: journal.ByDrover,
			Env: t.Environment(), Cluster: t.Namespace.Cluster.Name, Start: d.started, Why: why,
			Deploy: &journal.Deploy{
				SaasFile: t.File.Name, Template: t.Template.Name, Name: t.Name, Namespace: t.Namespace.Name,
				Ref: t.Ref, Commit: t.Commit, Delete: t.Delete,
			},
		}
	}
	return journal.Deploys.Append(ctx, d.Store, entries...)
}
