package term

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	// quietStart spares a quick run the flicker of a bar.
	quietStart  = 500 * time.Millisecond
	redrawEvery = 100 * time.Millisecond
	barWidth    = 24
	eraseLine   = "\r\x1b[K"
)

// Progress is a one-line bar that shows only on a terminal. It is safe for concurrent use.
type Progress struct {
	w     io.Writer
	style Style
	label string

	mu          sync.Mutex
	timer       *time.Timer
	done, total int
	drawn       bool
}

// StartProgress returns a bar that appears once the work has lasted a moment. Call Stop.
func StartProgress(w io.Writer, style Style, label string) *Progress {
	p := &Progress{w: w, style: style, label: label}
	if style.Terminal {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.timer = time.AfterFunc(quietStart, p.draw)
	}
	return p
}

// Set notes how far the work is. Calls may overtake each other, so neither figure falls.
func (p *Progress) Set(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = max(p.done, done), max(p.total, total, done)
}

// Stop erases the bar. Nothing is written after it returns.
func (p *Progress) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		return
	}
	p.timer.Stop()
	p.timer = nil
	if p.drawn {
		fmt.Fprint(p.w, eraseLine)
	}
}

func (p *Progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		return
	}
	full := barWidth * p.done / max(p.total, 1)
	line := fmt.Sprintf("%s [%-*s] %d/%d", p.label, barWidth, strings.Repeat("=", full), p.done, p.total)
	if p.style.Width > 0 {
		// A line that wraps cannot be erased.
		line = line[:min(len(line), p.style.Width-1)]
	}
	fmt.Fprint(p.w, eraseLine+line)
	p.drawn = true
	p.timer.Reset(redrawEvery)
}
