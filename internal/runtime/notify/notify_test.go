package notify_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
)

// inbox takes messages until it has room of them.
type inbox struct {
	mu   sync.Mutex
	room int
	ids  []string
}

func (*inbox) Name() string { return "inbox" }

func (b *inbox) Send(_ context.Context, messages []notify.Message) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, m := range messages {
		if len(b.ids) == b.room {
			return i, errors.New("full")
		}
		b.ids = append(b.ids, m.ID)
	}
	return len(messages), nil
}

func TestShardsAndRetriesTellEachEventOnce(t *testing.T) {
	ctx, store, now := t.Context(), state.NewMemory(), time.Date(2027, 1, 1, 0, 30, 0, 0, time.UTC)
	event := func(id string, kind journal.Kind, ago time.Duration) journal.Entry {
		return journal.Entry{ID: id, Kind: kind, At: now.Add(-ago)}
	}
	if err := errors.Join(
		journal.Append(ctx, store, event("before", journal.Failed, 3*time.Hour), event("a", journal.Started, time.Hour), event("dull", journal.Booked, 0)),
		journal.Append(ctx, store, event("a", journal.Started, time.Hour), event("b", journal.Failed, 0), event("c", journal.Halted, 0)),
	); err != nil {
		t.Fatal(err)
	}
	sink := &inbox{room: 2}
	if err := notify.Relay(ctx, store, sink, now.Add(-2*time.Hour), now); err == nil || !strings.Contains(err.Error(), "1 of 3") {
		t.Fatalf("got %v", err)
	}
	sink.room = 10
	var shards sync.WaitGroup
	for range 8 {
		shards.Go(func() {
			if err := notify.Relay(ctx, store, sink, now, now); err != nil {
				t.Error(err)
			}
		})
	}
	shards.Wait()
	if !slices.Equal(sink.ids, []string{"a", "b", "c"}) {
		t.Errorf("got %v", sink.ids)
	}
}

func TestABotSplitsLongNewsAndSeesARefusal(t *testing.T) {
	posts := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/chat.postMessage" || r.Header.Get("Authorization") != "Bearer xoxb" || !strings.Contains(string(body), `"channel":"sre"`) {
			t.Errorf("got %s %s", r.URL, body)
		}
		posts++
		fmt.Fprintf(w, `{"ok": %t, "error": "is_archived"}`, posts == 1)
	}))
	defer server.Close()
	sent, err := notify.Slack{Token: "xoxb", Channel: "sre", API: server.URL}.Send(t.Context(), make([]notify.Message, 30))
	if sent != 25 || err == nil || !strings.Contains(err.Error(), "is_archived") {
		t.Errorf("sent %d: %v", sent, err)
	}
}
