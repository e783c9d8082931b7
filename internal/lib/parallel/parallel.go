// Package parallel does independent work side by side.
package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Each calls do for every item, at most limit at once. A panic is raised again in the caller once the
// other items are done, so that the daemon can fail one task for it and carry on.
func Each[T any](limit int, items []T, do func(i int, item T)) {
	var next atomic.Int64
	var crash atomic.Pointer[string]
	one := func(i int) {
		defer func() {
			if cause := recover(); cause != nil {
				crash.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
			}
		}()
		do(i, items[i])
	}
	var workers sync.WaitGroup
	for range min(len(items), max(limit, 1)) {
		workers.Go(func() {
			for i := int(next.Add(1)); i <= len(items); i = int(next.Add(1)) {
				one(i - 1)
			}
		})
	}
	workers.Wait()
	if crash.Load() != nil {
		panic(*crash.Load())
	}
}
