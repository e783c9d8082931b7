package notify

import (
	"context"
	"fmt"
	"sync"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/lib/timetext"
)

const (
	// postEvery is Slack's limit for one channel or incoming webhook.
	postEvery = time.Second
	// longestWait is how long a post waits for its turn. Past it the post fails, and the turn is not taken.
	longestWait = 30 * time.Second
	// longestLimit keeps one absurd Retry-After from silencing a channel until the next restart.
	longestLimit = time.Hour
)

// Pacer spaces the posts to each address. It is safe for concurrent use.
type Pacer struct {
	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error

	mu sync.Mutex
	// free is when each address takes its next post.
	free map[string]time.Time
}

// sharedPacer serves the whole process, since upgrades, deploys and announcements may post to one channel.
var sharedPacer = &Pacer{Now: time.Now, Sleep: outbound.Sleep}

// await returns once it is the caller's turn. It looks again after each pause, as a rate limit may have come meanwhile.
func (p *Pacer) await(ctx context.Context, address string) error {
	for waited := time.Duration(0); ; {
		wait := p.take(address)
		if wait <= 0 {
			return nil
		}
		waited += wait
		if deadline, bounded := ctx.Deadline(); waited > longestWait || bounded && wait > time.Until(deadline) {
			return fmt.Errorf("its rate limit allows no post for another %s", timetext.Span(max(wait.Round(time.Second), time.Second)))
		}
		if err := p.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// take takes the turn if it is free, and otherwise returns how long it is not.
func (p *Pacer) take(address string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.Now()
	if wait := p.free[address].Sub(now); wait > 0 {
		return wait
	}
	if p.free == nil {
		p.free = map[string]time.Time{}
	}
	p.free[address] = now.Add(postEvery)
	return 0
}

// pause follows a take, and keeps everyone from the address for a while.
func (p *Pacer) pause(address string, length time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := p.Now().Add(min(length, longestLimit)); until.After(p.free[address]) {
		p.free[address] = until
	}
}
