package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/runtime/notify"
)

// fakeSlack has a clock of its own, and fails the test for a post that comes too soon or allows markup.
type fakeSlack struct {
	mu        sync.Mutex
	now, free time.Duration
	// limits are the seconds of Retry-After with which the next posts are refused.
	limits []int
	texts  []string
}

func newFakeSlack(t *testing.T, limits ...int) (*fakeSlack, notify.Slack) {
	f := &fakeSlack{limits: limits}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		var post struct {
			Text   string
			Mrkdwn *bool
		}
		if err := json.NewDecoder(r.Body).Decode(&post); err != nil || post.Text == "" || post.Mrkdwn == nil || *post.Mrkdwn || f.now < f.free {
			t.Errorf("at %s, free at %s: %+v, %v", f.now, f.free, post, err)
		}
		f.free = f.now + time.Second
		if len(f.limits) > 0 {
			w.Header().Set("Retry-After", fmt.Sprint(f.limits[0]))
			w.WriteHeader(http.StatusTooManyRequests)
			f.free, f.limits = f.now+time.Duration(f.limits[0])*time.Second, f.limits[1:]
			return
		}
		f.texts = append(f.texts, post.Text)
	}))
	t.Cleanup(server.Close)
	pacer := &notify.Pacer{
		Now:   func() time.Time { return time.Unix(0, 0).Add(f.pass(0)) },
		Sleep: func(_ context.Context, d time.Duration) error { f.pass(d); return nil },
	}
	return f, notify.Slack{WebhookURL: server.URL, Pacer: pacer}
}

func (f *fakeSlack) pass(d time.Duration) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.now += d
	return f.now
}

func TestPostsArePacedAndWaitOutARateLimit(t *testing.T) {
	fake, slack := newFakeSlack(t, 12)
	for _, text := range []string{"a", "<!channel> & b"} {
		if err := slack.Post(t.Context(), text); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(fake.texts, []string{"a", "&lt;!channel&gt; &amp; b"}) || fake.pass(0) != 13*time.Second {
		t.Errorf("got %q after %s", fake.texts, fake.pass(0))
	}
}

func TestALongRateLimitHoldsLaterPostsToo(t *testing.T) {
	fake, slack := newFakeSlack(t, 600)
	for range 2 {
		if err := slack.Post(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "another 10m") {
			t.Fatalf("got %v", err)
		}
	}
	fake.pass(10 * time.Minute)
	if err := slack.Post(t.Context(), "a"); err != nil || len(fake.texts) != 1 {
		t.Errorf("got %q, %v", fake.texts, err)
	}
}
