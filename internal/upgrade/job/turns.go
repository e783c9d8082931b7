package job

import (
	"context"
	"sync"
	"time"

	"drover/internal/lib/memo"
)

const (
	// orgsAtOnce is enough to keep OCM busy. More would only hold their lists in memory, and their locks, while their reads queue.
	orgsAtOnce = 16
	// longestTurn is how long an organization keeps its place. It then goes on beside the others, so one that hangs holds up none for long.
	longestTurn = 30 * time.Second
)

// turns bounds the organizations of each OCM environment that are in a pass. Its zero value is ready.
type turns struct {
	places memo.Map[string, chan struct{}]
}

// take waits for a place, or until ctx ends.
func (t *turns) take(ctx context.Context, env string) (leave func()) {
	places := t.places.Value(env, func() chan struct{} { return make(chan struct{}, orgsAtOnce) })
	select {
	case places <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	free := sync.OnceFunc(func() { <-places })
	overdue := time.AfterFunc(longestTurn, free)
	return func() {
		overdue.Stop()
		free()
	}
}
