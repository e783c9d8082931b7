// Package queue keeps the deploys that drover runs itself: one document for each saas file and environment.
package queue

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"drover/internal/delivery/trigger/plan"
	"drover/internal/runtime/state"
)

const (
	prefix = "drover/deploy-queue/"
	format = 1
	// A document has two writers, the triggers and the deploy, so few tries are needed.
	updateTries = 5
)

// Key names what one deploy covers.
type Key struct{ SaasFile, Environment string }

// String is the key as it stands in the state.
func (k Key) String() string { return url.PathEscape(k.SaasFile) + "/" + k.Environment }

// Request asks for a deploy.
type Request struct {
	plan.Action
	Since time.Time `json:"since"`
}

// Result is how a request ended.
type Result struct {
	ID     string    `json:"id"`
	At     time.Time `json:"at"`
	Failed bool      `json:"failed,omitempty"`
}

// Entry is the queue of one key. One waiting request is enough, since a deploy takes the data as it is then.
type Entry struct {
	// Newest is the id of the last request. It outlasts the deploy, so that a repeated Add does nothing.
	Newest  string   `json:"newest"`
	Waiting *Request `json:"waiting,omitempty"`
	// Running has begun and not ended. Its process may be dead.
	Running *Request `json:"running,omitempty"`
	Last    *Result  `json:"last,omitempty"`
}

// Due returns the request that the next deploy answers, or nil. A waiting one also covers one that was interrupted.
func (e Entry) Due() *Request {
	if e.Waiting != nil {
		return e.Waiting
	}
	return e.Running
}

type document struct {
	Format int `json:"format"`
	Entry
}

// Queue is the entries in a store.
type Queue struct{ Store state.Store }

// Keys lists all that have ever had a request.
func (q Queue) Keys(ctx context.Context) ([]Key, error) {
	names, err := q.Store.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	var keys []Key
	for _, name := range names {
		file, environment, _ := strings.Cut(strings.TrimPrefix(name, prefix), "/")
		if plain, err := url.PathUnescape(file); err == nil {
			file = plain
		}
		keys = append(keys, Key{file, environment})
	}
	return keys, nil
}

// Read returns an entry, which is empty for a key that never had a request.
func (q Queue) Read(ctx context.Context, key Key) (Entry, error) {
	var doc document
	_, err := state.LoadOwn(ctx, q.Store, prefix+key.String(), format, &doc)
	return doc.Entry, err
}

// Add asks for a deploy, unless the same action has asked before.
func (q Queue) Add(ctx context.Context, action plan.Action, now time.Time) error {
	return q.update(ctx, Key{action.SaasFile, action.Environment}, func(e *Entry) bool {
		if e.Newest == action.ID {
			return false
		}
		request := &Request{Action: action, Since: now.UTC()}
		if e.Waiting != nil {
			request.Since = e.Waiting.Since
		}
		e.Newest, e.Waiting = action.ID, request
		return true
	})
}

// Begin marks a request as running, and reports false if it is no longer the one that is due.
func (q Queue) Begin(ctx context.Context, key Key, id string) (begun bool, err error) {
	err = q.update(ctx, key, func(e *Entry) bool {
		due := e.Due()
		begun = due != nil && due.ID == id
		if begun {
			e.Running, e.Waiting = due, nil
		}
		return begun
	})
	return begun, err
}

// End records the result of the running request. One that came meanwhile stays.
func (q Queue) End(ctx context.Context, key Key, result Result) error {
	return q.update(ctx, key, func(e *Entry) bool {
		if e.Running == nil || e.Running.ID != result.ID {
			return false
		}
		e.Running, e.Last = nil, &result
		return true
	})
}

// update stores the entry if change reports that it has changed it.
func (q Queue) update(ctx context.Context, key Key, change func(*Entry) bool) (err error) {
	for range updateTries {
		var doc document
		var revision state.Revision
		revision, err = state.LoadOwn(ctx, q.Store, prefix+key.String(), format, &doc)
		if err != nil || !change(&doc.Entry) {
			return err
		}
		_, err = state.Save(ctx, q.Store, prefix+key.String(), document{format, doc.Entry}, revision)
		if !errors.Is(err, state.ErrConflict) {
			break
		}
	}
	return err
}
