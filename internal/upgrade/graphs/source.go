// Package graphs reads update graphs from a service, a folder or a file, and keeps the last good copy of each.
package graphs

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drover/internal/client/outbound"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/route"
)

const (
	timeout = 30 * time.Second
	format  = 1
	// renewAfter spares the state a write in most passes. A stored copy may thus seem up to this much older than it is.
	renewAfter = time.Hour
)

// Source outlasts a pass, so that a graph which has not changed is neither decoded nor stored again. It is safe for concurrent use.
type Source struct {
	client *http.Client

	mu   sync.Mutex
	last map[key]snapshot
}

// key names one graph. Its channel is empty for a file, which serves for all.
type key struct{ where, channel string }

// snapshot is a graph as it was read at one time.
type snapshot struct {
	graph            *route.Graph
	digest           [sha256.Size]byte
	readAt, storedAt time.Time
}

// storedCopy is the state's last good copy of a graph.
type storedCopy struct {
	Format int       `json:"format"`
	ReadAt time.Time `json:"readAt"`
	Gzip   []byte    `json:"gzip"`
}

// NewSource contacts nothing yet.
func NewSource(transport http.RoundTripper) *Source {
	return &Source{client: outbound.NewClient(transport, timeout), last: map[key]snapshot{}}
}

// stateKey hides the place, whose address may hold a secret.
func (k key) stateKey() string {
	digest := sha256.Sum256([]byte(k.where))
	if k.channel == "" {
		return fmt.Sprintf("drover/graphs/%x", digest[:8])
	}
	return fmt.Sprintf("drover/graphs/%x-%s", digest[:8], k.channel)
}

func (s *Source) recall(k key) snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last[k]
}

func (s *Source) remember(k key, read snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last[k] = read
}

// decode returns the snapshot of a text that has just been read.
func (s *Source) decode(k key, text []byte, now time.Time) (snapshot, error) {
	read := s.recall(k)
	if digest := sha256.Sum256(text); read.graph == nil || read.digest != digest {
		graph, err := decode(text)
		if err != nil {
			return snapshot{}, err
		}
		read = snapshot{graph: graph, digest: digest}
	}
	read.readAt = now
	return read, nil
}

func decode(text []byte) (*route.Graph, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	graph, err := route.Decode(text)
	if err == nil && len(graph.Releases()) == 0 {
		// That is how the service answers for a channel that it does not know.
		return nil, errAbsent
	}
	return graph, err
}

func storeCopy(ctx context.Context, store state.Store, k key, text []byte, now time.Time) error {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	// Writes to memory do not fail.
	_, _ = w.Write(text)
	_ = w.Close()

	old, err := store.Get(ctx, k.stateKey())
	if err == nil || errors.Is(err, state.ErrNotFound) {
		_, err = state.Save(ctx, store, k.stateKey(), storedCopy{format, now.UTC(), zipped.Bytes()}, old.Revision)
	}
	if errors.Is(err, state.ErrConflict) {
		// Another process has just stored its own.
		return nil
	}
	return err
}

// loadCopy returns a zero snapshot where the state has none.
func loadCopy(ctx context.Context, store state.Store, k key) (snapshot, error) {
	var stored storedCopy
	revision, err := state.LoadOwn(ctx, store, k.stateKey(), format, &stored)
	if err != nil || revision == "" {
		return snapshot{}, err
	}
	text, err := unzip(bytes.NewReader(stored.Gzip))
	if err != nil {
		return snapshot{}, err
	}
	graph, err := decode(text)
	return snapshot{graph: graph, digest: sha256.Sum256(text), readAt: stored.ReadAt, storedAt: stored.ReadAt}, err
}
