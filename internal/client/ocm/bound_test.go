package ocm

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/client/oauth"
)

// crowded is a gateway in process whose answer depends on how many requests it has in flight.
type crowded struct {
	answer     func(inFlight int) (status int, takes time.Duration)
	retryAfter string

	mu                      sync.Mutex
	inFlight, peak, refused int
}

// roomFor serves so many requests at once, and gives the rest this status.
func roomFor(n, status int) *crowded {
	return &crowded{answer: func(inFlight int) (int, time.Duration) {
		if inFlight > n {
			return status, 50 * time.Millisecond
		}
		return http.StatusOK, 50 * time.Millisecond
	}}
}

func (g *crowded) RoundTrip(*http.Request) (*http.Response, error) {
	g.mu.Lock()
	g.inFlight++
	g.peak = max(g.peak, g.inFlight)
	status, takes := g.answer(g.inFlight)
	if status != http.StatusOK {
		g.refused++
	}
	g.mu.Unlock()
	time.Sleep(takes)
	g.mu.Lock()
	g.inFlight--
	g.mu.Unlock()

	w := httptest.NewRecorder()
	w.Header().Set("Retry-After", g.retryAfter)
	w.WriteHeader(status)
	_, _ = w.WriteString(`{"total":0}`)
	return w.Result(), nil
}

// read has so many callers make so many calls each, all of which must succeed.
func (g *crowded) read(t *testing.T, l *Limiter, callers, each int) {
	client := New(Config{URL: "http://127.0.0.1", Credentials: oauth.Credentials{AccessToken: "t"}, Limiter: l, Transport: g})
	var calls sync.WaitGroup
	for range callers {
		calls.Go(func() {
			for range each {
				if _, err := client.Gates(t.Context()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	calls.Wait()
}

func TestRequestsInFlightRiseUpToTheCap(t *testing.T) {
	for given, want := range map[int]int{0: MaxConcurrency, 1: 1, 32: 32, 300: 300} {
		synctest.Test(t, func(t *testing.T) {
			g := roomFor(1000, http.StatusTooManyRequests)
			if g.read(t, NewLimiter(given), 1000, 1); g.peak != want {
				t.Errorf("with a bound of %d, %d were in flight; want %d", given, g.peak, want)
			}
		})
	}
}

func TestGatewayThatLimitsLosesNoReadAndRefusesFew(t *testing.T) {
	for _, c := range []struct {
		room, status int
		retryAfter   string
	}{{10, 429, ""}, {40, 429, ""}, {40, 429, "1"}, {100, 429, "1"}, {100, 503, ""}} {
		synctest.Test(t, func(t *testing.T) {
			g := roomFor(c.room, c.status)
			g.retryAfter = c.retryAfter
			g.read(t, NewLimiter(0), 500, 6)
			if g.refused == 0 || g.refused > 300 {
				t.Errorf("%+v: %d requests were refused in 3,000 reads", c, g.refused)
			}
		})
	}
}

func TestFirst429UndoesTheRiseAndKeepsTheNextSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(0)
		peakOfARun := func() int {
			g := roomFor(1000, http.StatusTooManyRequests)
			g.read(t, l, 1000, 1)
			return g.peak
		}
		peakOfARun()
		s, _ := l.acquire(t.Context())
		l.release(s, http.StatusTooManyRequests)
		if peak := peakOfARun(); peak <= DefaultConcurrency || peak > 48 {
			t.Errorf("%d in flight after a 429", peak)
		}
		time.Sleep(waryFor)
		if peak := peakOfARun(); peak != MaxConcurrency {
			t.Errorf("%d in flight an hour later", peak)
		}
		time.Sleep(time.Minute)
		if n := len(fill(l, "")); n != DefaultConcurrency {
			t.Errorf("the next pass opens with %d", n)
		}
	})
}

func TestGatewayThatQueuesIsNotPressedFurther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// It is slow from 51 requests on. That shows a round trip later, when the limit may have doubled.
		g := &crowded{answer: func(inFlight int) (int, time.Duration) {
			return http.StatusOK, time.Duration(inFlight) * slowAnswer / 50
		}}
		if g.read(t, NewLimiter(0), 500, 4); g.peak > 2*51 {
			t.Errorf("%d were in flight", g.peak)
		}
	})
}

func TestLimitThatKeepsNobodyWaitingDoesNotRise(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(0)
		roomFor(1000, http.StatusTooManyRequests).read(t, l, 8, 100)
		if n := len(fill(l, "")); n != DefaultConcurrency {
			t.Errorf("it rose to %d", n)
		}
	})
}
