package announce

import (
	"context"
	"errors"
	"fmt"
	"time"

	"drover/internal/announce/clusters"
	"drover/internal/announce/plan"
	"drover/internal/runtime/state"
)

const (
	// initKey shows that --init has run, even where it found nothing to record.
	initKey        = "drover/announcements/init"
	format         = 1
	releaseTimeout = 10 * time.Second
)

// mark is a message, and what the state has at its key.
type mark struct {
	plan.Message
	file *clusters.File
	// stored has no revision if the key is absent.
	stored    state.Doc
	announced bool
	claimed   state.Revision
}

func (m *mark) read(ctx context.Context, store state.Store) error {
	doc, err := store.Get(ctx, m.Key)
	if errors.Is(err, state.ErrNotFound) {
		return nil
	}
	if err == nil {
		m.stored = doc
		m.announced, err = m.Announced(doc.Value)
	}
	if err != nil {
		return fmt.Errorf("read %s from %s: %w", m.Key, store, err)
	}
	return nil
}

// claim marks the message as announced. It returns state.ErrConflict if the key has changed since it was read.
func (m *mark) claim(ctx context.Context, store state.Store) (err error) {
	m.claimed, err = store.Put(ctx, m.Key, m.Body(), m.stored.Revision)
	if err != nil {
		return fmt.Errorf("write %s: %w", m.Key, err)
	}
	return nil
}

// release puts back what claim found, even if ctx is cancelled.
func (m *mark) release(ctx context.Context, store state.Store) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	if m.stored.Revision == "" {
		return store.Delete(ctx, m.Key)
	}
	_, err := store.Put(ctx, m.Key, m.stored.Value, m.claimed)
	return err
}

// checkStore refuses a store in which nothing was ever announced, since every cluster would count as new.
func checkStore(ctx context.Context, store state.Store) error {
	for _, prefix := range []string{initKey, plan.Integration + "/"} {
		if keys, err := store.List(ctx, prefix); err != nil || len(keys) > 0 {
			return err
		}
	}
	return fmt.Errorf("%s holds no announcements, so every cluster would be announced as new: "+
		"check --state, or run 'drover announcements apply --init' once to record without posting", store)
}

func markInitialized(ctx context.Context, store state.Store) error {
	_, err := state.Save(ctx, store, initKey, map[string]int{"format": format}, "")
	if errors.Is(err, state.ErrConflict) {
		return nil
	}
	return err
}
