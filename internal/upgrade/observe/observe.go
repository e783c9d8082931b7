// Package observe reads an organization from OCM into the planner's snapshots.
// What it cannot read enters them as failed, never as empty.
package observe

import (
	"sync"
	"sync/atomic"

	"drover/internal/desired"
	"drover/internal/ocm"
	"drover/internal/upgrade/plan"
)

// sideBySide bounds the goroutines of one read; the OCM limiter bounds the requests.
const sideBySide = 64

// Pass is what the organizations of one pass share.
type Pass struct {
	// Progress, if set, is told of each read that ends.
	Progress func(done, total int)
	// Cache, if set, holds what earlier passes have read.
	Cache *Cache

	done, total atomic.Int64
}

// Reader reads one organization during one pass.
type Reader struct {
	Pass *Pass
	Org  *desired.Org
	// Discovery is the environment's identity, and Own the organization's, which may be the same.
	Discovery, Own *ocm.Client

	clusters map[string]*ocm.Cluster
	// These are not shared with other organizations, whose slow read would hold this one up.
	gateList     once[struct{}, plan.Fact[[]plan.Gate]]
	channelLists once[string, plan.Fact[[]string]]
	// One list holds the plans of all of a cluster's add-ons.
	addonPlans once[string, plan.Fact[[]ocm.Policy]]
}

// each reads the items side by side.
func each[T any](p *Pass, items []T, read func(T)) {
	p.total.Add(int64(len(items)))
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(len(items), sideBySide) {
		group.Go(func() {
			for i := next.Add(1); i <= int64(len(items)); i = next.Add(1) {
				read(items[i-1])
				if done := p.done.Add(1); p.Progress != nil {
					p.Progress(int(done), int(p.total.Load()))
				}
			}
		})
	}
	group.Wait()
}

// once computes one value per key, however many ask at the same time.
type once[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() V
}

func (o *once[K, V]) get(key K, compute func() V) V {
	o.mu.Lock()
	if o.values == nil {
		o.values = map[K]func() V{}
	}
	value := o.values[key]
	if value == nil {
		value = sync.OnceValue(compute)
		o.values[key] = value
	}
	o.mu.Unlock()
	return value()
}
