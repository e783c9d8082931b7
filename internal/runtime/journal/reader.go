package journal

import (
	"context"
	"sync"
	"time"

	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

// Reader reads the upgrades again and again, and keeps what it last read, since pages never change.
// It is safe for concurrent use. To read once, use a Search.
type Reader struct {
	Store state.Store
	// Wanted, if set, picks the entries to keep. It is called concurrently, and must not change.
	Wanted func(Entry) bool

	mu    sync.Mutex
	pages map[string][]mark
}

// Since returns the entries from a time on, oldest first. They are shared with later reads: do not change them.
// A page that cannot be read is a problem, and the rest are returned.
func (r *Reader) Since(ctx context.Context, from time.Time) (entries []*Entry, problems problem.List) {
	keys, err := Pages(ctx, r.Store, from, time.Time{})
	if err != nil {
		return nil, problem.List{{Message: err.Error()}}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	pages, failures := make([][]mark, len(keys)), make([]error, len(keys))
	parallel.Each(sideBySide, keys, func(i int, key string) {
		pages[i] = r.pages[key]
		if pages[i] == nil {
			pages[i], failures[i] = r.marks(ctx, key)
		}
	})
	r.pages = make(map[string][]mark, len(keys))
	for i, key := range keys {
		r.pages[key] = pages[i]
		if failures[i] != nil {
			problems = append(problems, problem.Problem{Message: failures[i].Error()})
		}
	}
	inOrder(pages, idSet{}, func(e *Entry) bool {
		if !e.At.Before(from) {
			entries = append(entries, e)
		}
		return true
	})
	return entries, problems
}

func (r *Reader) marks(ctx context.Context, key string) ([]mark, error) {
	entries, err := Page(ctx, r.Store, key)
	if err != nil {
		return nil, err
	}
	marks := make([]mark, len(entries))
	for i := range entries {
		marks[i] = markOf(&entries[i], r.Wanted == nil || r.Wanted(entries[i]))
	}
	return marks, nil
}
