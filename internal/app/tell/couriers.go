package tell

import (
	"context"
	"sync"

	"drover/internal/lib/problem"
	"drover/internal/runtime/notify"
)

// Couriers serve each audience on its own, so that one that hangs holds up no other. The zero value is ready for use.
type Couriers struct {
	running sync.WaitGroup

	mu       sync.Mutex
	busy     map[string]bool
	failures map[string]problem.List
}

// Start begins a round and does not wait for it. An audience that is still being served is left to the next round.
func (c *Couriers) Start(ctx context.Context, round *Round) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy == nil {
		c.busy = map[string]bool{}
	}
	earlier := c.failures
	c.failures = map[string]problem.List{}
	for _, to := range round.Audiences() {
		c.failures[to.Name] = earlier[to.Name]
		if !c.busy[to.Name] {
			c.busy[to.Name] = true
			c.running.Go(func() { c.serve(ctx, round, to) })
		}
	}
}

func (c *Couriers) serve(ctx context.Context, round *Round, to Audience) {
	var warnings problem.List
	if err := notify.Relay(ctx, round.Store, to.Receiver, round.Now); err != nil && ctx.Err() == nil {
		for _, p := range problem.Of(err) {
			warnings = append(warnings, problem.Warn(to.Source, to.Label, "%s", p.Message))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.busy, to.Name)
	c.failures[to.Name] = warnings
}

// Wait returns once every audience is served. It must not be called during Start.
func (c *Couriers) Wait() { c.running.Wait() }

// Warnings are those of each audience's last delivery that has ended.
func (c *Couriers) Warnings() (all problem.List) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, warnings := range c.failures {
		all = append(all, warnings...)
	}
	return all.Sorted()
}
