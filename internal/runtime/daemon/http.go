package daemon

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// windDown is how long a call may take to return after its deadline.
const windDown = 2 * time.Minute

// Mux returns the routes /healthz, /readyz and /metrics. The caller may add more.
func (d *Daemon[D]) Mux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", d.probes.serveHealth)
	mux.HandleFunc("GET /readyz", d.probes.serveReady)
	mux.Handle("GET /metrics", d.cfg.Metrics.Handler(d.cfg.Log))
	return mux
}

// probes fail for nothing that the outside world does, since a restart would not mend that.
type probes struct {
	now   func() time.Time
	ready atomic.Bool

	mu sync.Mutex
	// calls names those under way, by the time at which they count as stuck.
	calls map[*time.Time]string
}

func (p *probes) watch(what string, timeout time.Duration) (done func()) {
	stuck := p.now().Add(timeout + windDown)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls[&stuck] = what
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.calls, &stuck)
	}
}

func (p *probes) stuck() (what string, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for at, what := range p.calls {
		if p.now().After(*at) {
			return what, true
		}
	}
	return "", false
}

func (p *probes) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if what, found := p.stuck(); found {
		http.Error(w, "stuck past its deadline: "+what, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (p *probes) serveReady(w http.ResponseWriter, _ *http.Request) {
	if !p.ready.Load() {
		http.Error(w, "no pass has started yet, or drover is stopping", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
