package promotion

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	"drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/saas"
	"drover/internal/runtime/state"
)

const (
	timelinePrefix = "drover/promotions/timelines/"
	memoryPrefix   = "drover/promotions/subscribers/"
	format         = 1
)

type timelineDoc struct {
	Format  int           `json:"format"`
	Deploys plan.Timeline `json:"deploys"`
}

type memoryDoc struct {
	Format int `json:"format"`
	plan.Memory
}

// ownKey also tells apart unnamed targets of one namespace, each of which would take the other's ref for a person's move.
func ownKey(prefix string, t *saas.Target) string {
	if t.Shadowed {
		return prefix + t.ConfigKey() + "#" + strings.Join(t.DocPath, ".")
	}
	return prefix + t.ConfigKey()
}

func (r Records) timeline(ctx context.Context, t *saas.Target) (plan.Timeline, state.Revision, error) {
	var doc timelineDoc
	revision, err := state.LoadOwn(ctx, r.Store, ownKey(timelinePrefix, t), format, &doc)
	return doc.Deploys, revision, err
}

func (r Records) addDeploy(ctx context.Context, t *saas.Target, d plan.Deploy) error {
	for attempt := 1; ; attempt++ {
		old, revision, err := r.timeline(ctx, t)
		if err != nil {
			return err
		}
		next, changed := old.With(d)
		if !changed {
			return nil
		}
		_, err = state.Save(ctx, r.Store, ownKey(timelinePrefix, t), timelineDoc{format, next}, revision)
		if !errors.Is(err, state.ErrConflict) || attempt == attempts {
			return err
		}
	}
}

// storedMemory is a subscriber's memory as the store has it.
type storedMemory struct {
	plan.Memory
	key      string
	revision state.Revision
}

func (r Records) memory(ctx context.Context, t *saas.Target) (*storedMemory, error) {
	var doc memoryDoc
	key := ownKey(memoryPrefix, t)
	revision, err := state.LoadOwn(ctx, r.Store, key, format, &doc)
	return &storedMemory{doc.Memory, key, revision}, err
}

// recall adds a subscriber's deploys to its facts, and its memory as it is now.
func (r Records) recall(ctx context.Context, t *saas.Target, facts plan.Subscriber, now time.Time) (plan.Subscriber, *storedMemory, error) {
	stored, err := r.memory(ctx, t)
	if err != nil {
		return facts, nil, err
	}
	facts.Deploys, _, err = r.timeline(ctx, t)
	facts.Memory = stored.Memory
	facts.Memory = facts.Remember(now)
	return facts, stored, err
}

// remember fails if someone has written since the memory was read, so that no edit rests on an outdated one.
func (r Records) remember(ctx context.Context, stored *storedMemory, next plan.Memory) error {
	if reflect.DeepEqual(stored.Memory, next) {
		return nil
	}
	revision, err := state.Save(ctx, r.Store, stored.key, memoryDoc{format, next}, stored.revision)
	if err == nil {
		stored.Memory, stored.revision = next, revision
	}
	return err
}
