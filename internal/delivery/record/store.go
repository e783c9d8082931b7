package record

import (
	"context"
	"errors"

	"drover/internal/delivery/saas"
	"drover/internal/runtime/state"
)

const (
	prefix = "drover/deployed/"
	format = 1
	// attempts bounds how often a document is written again after someone else's write.
	attempts = 5
)

// Unit holds the records of one saas file in one environment.
type Unit struct {
	Format   int `json:"format"`
	Sequence int `json:"sequence"`
	// Targets is by ConfigKey.
	Targets map[string]*Record `json:"targets"`
}

// Of returns a target's record, or nil if drover has none. A shadowed target's key is another's.
func (u Unit) Of(t *saas.Target) *Record {
	if t.Shadowed {
		return nil
	}
	return u.Targets[t.ConfigKey()]
}

func key(file, environment string) string { return prefix + file + "/" + environment }

// Load reads the records of a saas file in an environment.
func Load(ctx context.Context, store state.Store, file, environment string) (Unit, error) {
	u, _, err := load(ctx, store, key(file, environment))
	return u, err
}

// Read returns a target's record, or nil if drover has none.
func Read(ctx context.Context, store state.Store, t *saas.Target) (*Record, error) {
	u, err := Load(ctx, store, t.File.Name, t.Environment())
	return u.Of(t), err
}

func load(ctx context.Context, store state.Store, key string) (Unit, state.Revision, error) {
	var u Unit
	revision, err := state.LoadOwn(ctx, store, key, format, &u)
	if err != nil {
		return Unit{}, "", err
	}
	if u.Targets == nil {
		u.Targets = map[string]*Record{}
	}
	u.Format = format
	return u, revision, nil
}

func update(ctx context.Context, store state.Store, key string, change func(*Unit)) error {
	for attempt := 1; ; attempt++ {
		u, revision, err := load(ctx, store, key)
		if err != nil {
			return err
		}
		change(&u)
		_, err = state.Save(ctx, store, key, u, revision)
		if !errors.Is(err, state.ErrConflict) || attempt == attempts {
			return err
		}
	}
}

func (u *Unit) ensure(t *saas.Target) *Record {
	key := t.ConfigKey()
	if u.Targets[key] == nil {
		u.Targets[key] = &Record{}
	}
	return u.Targets[key]
}
