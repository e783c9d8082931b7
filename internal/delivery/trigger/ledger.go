package trigger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"drover/internal/delivery/trigger/plan"
	"drover/internal/runtime/state"
)

const (
	ledgerPrefix = "drover/triggers/intents/"
	// initKey shows that --init has run, even where it found nothing to record.
	initKey = "drover/triggers/init"
	format  = 1
)

// ErrNoState means that a store has never seen a trigger, so that every target would count as new.
var ErrNoState = errors.New("holds no trigger state, so every target would be deployed")

type ledgerDoc struct {
	Format int `json:"format"`
	plan.Ledger
}

// ledgers are those of one saas file, by environment.
type ledgers struct {
	store     state.Store
	prefix    string
	byEnv     map[string]plan.Ledger
	revisions map[string]state.Revision
}

func readLedgers(ctx context.Context, store state.Store, file string) (*ledgers, error) {
	l := &ledgers{
		store: store, prefix: ledgerPrefix + url.PathEscape(file) + "/",
		byEnv: map[string]plan.Ledger{}, revisions: map[string]state.Revision{},
	}
	keys, err := store.List(ctx, l.prefix)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		var doc ledgerDoc
		env := strings.TrimPrefix(key, l.prefix)
		l.revisions[env], err = state.LoadOwn(ctx, store, key, format, &doc)
		if err != nil {
			return nil, err
		}
		l.byEnv[env] = doc.Ledger
	}
	return l, nil
}

// save replaces an environment's ledger, unless someone else has since it was read.
func (l *ledgers) save(ctx context.Context, env string, ledger plan.Ledger) error {
	revision, err := state.Save(ctx, l.store, l.prefix+env, ledgerDoc{format, ledger}, l.revisions[env])
	if err != nil {
		return fmt.Errorf("record the intent: %w", err)
	}
	l.revisions[env] = revision
	return nil
}

// readValue returns the JSON at a trigger's key, or "" where there is none or null.
func readValue(ctx context.Context, store state.Store, key string) (string, state.Revision, error) {
	doc, err := store.Get(ctx, key)
	switch {
	case errors.Is(err, state.ErrNotFound):
		return "", "", nil
	case err != nil:
		return "", "", err
	case !json.Valid(doc.Value):
		return "", "", fmt.Errorf("state %s: the stored value is not JSON; mend or delete it", key)
	case string(bytes.TrimSpace(doc.Value)) == "null":
		return "", doc.Revision, nil
	}
	return string(doc.Value), doc.Revision, nil
}

// write makes a write that is still to be made. A key that has moved on, by an earlier try or by someone else, stays.
func write(ctx context.Context, store state.Store, w plan.Write) error {
	current, revision, err := readValue(ctx, store, w.Key)
	if err != nil || current != w.Old {
		return err
	}
	_, err = store.Put(ctx, w.Key, []byte(w.New), revision)
	return err
}

// CheckStore returns ErrNoState, wrapped, for a store in which no trigger has left anything.
func CheckStore(ctx context.Context, store state.Store) error {
	prefixes := []string{initKey}
	for _, t := range plan.Triggers() {
		prefixes = append(prefixes, t.Integration()+"/")
	}
	for _, prefix := range prefixes {
		if keys, err := store.List(ctx, prefix); err != nil || len(keys) > 0 {
			return err
		}
	}
	return fmt.Errorf("%s %w: check --state, or run 'drover triggers apply --init' once to record without deploying", store, ErrNoState)
}

func markInitialized(ctx context.Context, store state.Store) error {
	_, err := state.Save(ctx, store, initKey, map[string]int{"format": format}, "")
	if errors.Is(err, state.ErrConflict) {
		return nil
	}
	return err
}
