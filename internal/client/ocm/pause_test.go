package ocm

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/client/oauth"
)

// throttle is a gateway in process that answers 429, without Retry-After, to the requests that it limits.
type throttle struct {
	limits  func(*http.Request) bool
	refused atomic.Int64
}

func (g *throttle) RoundTrip(r *http.Request) (*http.Response, error) {
	time.Sleep(50 * time.Millisecond)
	w := httptest.NewRecorder()
	if g.limits(r) {
		g.refused.Add(1)
		w.WriteHeader(http.StatusTooManyRequests)
	}
	_, _ = w.WriteString(`{"total":0}`)
	return w.Result(), nil
}

func (g *throttle) client(l *Limiter) *Client {
	return New(Config{URL: "http://127.0.0.1", Credentials: oauth.Credentials{AccessToken: "t"}, Limiter: l, Transport: g})
}

func limitedUntil(end time.Time) *throttle {
	return &throttle{limits: func(*http.Request) bool { return time.Now().Before(end) }}
}

// failedOf makes n calls at once, shared between two identities, and counts those that fail.
func (g *throttle) failedOf(ctx context.Context, l *Limiter, n int) int {
	clients := []*Client{g.client(l), g.client(l)}
	var failed atomic.Int64
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			if _, err := clients[i%2].Gates(ctx); err != nil {
				failed.Add(1)
			}
		})
	}
	calls.Wait()
	return int(failed.Load())
}

func TestRateLimitThatNamesNoTimePausesAllRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := limitedUntil(time.Now().Add(time.Minute))
		failed := g.failedOf(t.Context(), NewLimiter(32), 500)
		// One round before each pause, each half as large as the last.
		if want := int64(32 + 16 + 8 + 4 + 2 + 1); failed != 0 || g.refused.Load() != want {
			t.Errorf("%d calls failed, and %d requests were refused", failed, g.refused.Load())
		}
	})
}

func TestLastingRateLimitIsWaitedForOnceAndNotByEachCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, l := time.Now(), NewLimiter(32)
		g := limitedUntil(start.Add(time.Hour))
		if failed := g.failedOf(t.Context(), l, 500); failed != 500 || time.Since(start) > 2*time.Minute {
			t.Errorf("%d calls failed in %s", failed, time.Since(start))
		}
		time.Sleep(time.Hour)
		if failed := g.failedOf(t.Context(), l, 1); failed != 0 {
			t.Error("a call failed after the limit had ended")
		}
		if failed := limitedUntil(time.Now().Add(5*time.Second)).failedOf(t.Context(), l, 10); failed != 0 {
			t.Errorf("%d calls did not wait out the next limit", failed)
		}
	})
}

func TestCallThatIsAlwaysLimitedGivesUpWhileOthersAreServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &throttle{limits: func(r *http.Request) bool { return r.Method == http.MethodPost }}
		l := NewLimiter(1)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go func() {
			for ctx.Err() == nil {
				g.failedOf(ctx, l, 2)
			}
		}()
		if err := g.client(l).AgreeGate(ctx, "c", "g"); statusOf(err) != 429 || g.refused.Load() != 1+maxPauses {
			t.Errorf("got %v after %d requests", err, g.refused.Load())
		}
		stop()
		time.Sleep(time.Second) // Lets the last read end.
	})
}

func TestCancelledCallEndsThePauseThatItBegan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, l := limitedUntil(time.Now().Add(time.Second/2)), NewLimiter(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		if cancelled, later := g.failedOf(ctx, l, 1), g.failedOf(t.Context(), l, 1); cancelled != 1 || later != 0 {
			t.Errorf("%d cancelled and %d later calls failed", cancelled, later)
		}
	})
}
