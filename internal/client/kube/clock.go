package kube

import (
	"net/http"
	"sync/atomic"
	"time"
)

// ClockSkew returns how far this machine's clock was ahead of the server's, by the latest answer that
// had a Date header. The header counts whole seconds, so equal clocks give up to a second.
func (c *Client) ClockSkew() (skew time.Duration, known bool) {
	latest := c.clock.skew.Load()
	if latest == nil {
		return 0, false
	}
	return *latest, true
}

// clockWatch notes the server's time in each answer.
type clockWatch struct {
	next http.RoundTripper
	now  func() time.Time
	skew atomic.Pointer[time.Duration]
}

func (w *clockWatch) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := w.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		w.skew.Store(new(w.now().Sub(date)))
	}
	return resp, nil
}
