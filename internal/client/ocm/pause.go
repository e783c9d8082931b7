package ocm

import (
	"context"
	"time"
)

// maxPauses is how many pauses in a row OCM gets. They double from a second, so together
// they outlast a limit that is counted by the minute.
const maxPauses = 6

// pause is a Limiter's part in waiting out a 429 that names no time. While one request waits, no other is sent.
type pause struct {
	on bool
	// begun counts all pauses, and inARow those since OCM last served a request.
	begun, inARow int
}

// beginPause is called for a slot that was answered such a 429, before its release. If the length
// is not zero, the caller must sit it out. It is zero if another request has already begun a pause.
func (l *Limiter) beginPause(s *slot) (length time.Duration, worthRetrying bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case s.pauses != l.pause.begun:
		return 0, true
	case l.pause.inARow == maxPauses:
		// From here each request fails at once, or a large fleet would take hours to fail.
		return 0, false
	}
	length = time.Second << l.pause.inARow
	l.pause.on = true
	l.pause.begun++
	l.pause.inARow++
	return length, true
}

func (l *Limiter) endPause() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pause.on = false
	l.grant()
}

// sitOut waits for a pause that this call has begun, and then lets all requests go on.
func (c *Client) sitOut(ctx context.Context, length time.Duration) error {
	if length == 0 {
		return nil
	}
	defer c.cfg.Limiter.endPause()
	return c.cfg.Sleep(ctx, length)
}
