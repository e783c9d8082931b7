// Package observe reads an organization from OCM into the planner's snapshots.
// What it cannot read enters them as failed, never as empty.
package observe

import (
	"sync/atomic"

	"drover/internal/desired"
	"drover/internal/memo"
	"drover/internal/ocm"
	"drover/internal/parallel"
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
	gateList     memo.Map[struct{}, plan.Fact[[]plan.Gate]]
	channelLists memo.Map[string, plan.Fact[[]string]]
	// One list holds the plans of all of a cluster's add-ons.
	addonPlans memo.Map[string, plan.Fact[[]ocm.Policy]]
}

// each reads the items side by side.
func each[T any](p *Pass, items []T, read func(T)) {
	p.total.Add(int64(len(items)))
	parallel.Each(sideBySide, items, func(_ int, item T) {
		read(item)
		if done := p.done.Add(1); p.Progress != nil {
			p.Progress(int(done), int(p.total.Load()))
		}
	})
}
