package state

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
)

type memory struct {
	mu     sync.Mutex
	docs   map[string]Doc
	writes int
}

// NewMemory returns an empty store that lasts as long as the process, for the demo and simulations.
func NewMemory() Store {
	return &memory{docs: map[string]Doc{}}
}

func (m *memory) Get(ctx context.Context, key string) (Doc, error) {
	if err := ctx.Err(); err != nil {
		return Doc{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	doc, ok := m.docs[key]
	if !ok {
		return Doc{}, ErrNotFound
	}
	return Doc{Value: bytes.Clone(doc.Value), Revision: doc.Revision}, nil
}

func (m *memory) Put(ctx context.Context, key string, value []byte, rev Revision) (Revision, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if key == "" {
		return "", ErrEmptyKey
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.docs[key].Revision != rev {
		return "", ErrConflict
	}
	m.writes++
	next := Revision(strconv.Itoa(m.writes))
	m.docs[key] = Doc{Value: bytes.Clone(value), Revision: next}
	return next, nil
}

func (m *memory) List(ctx context.Context, prefix string) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var keys []string
	for key := range m.docs {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, nil
}

func (m *memory) Delete(ctx context.Context, key string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.docs, key)
	return nil
}

func (*memory) Close() error { return nil }

func (*memory) String() string { return "memory" }
