package notify_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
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

func receiverOf(sink notify.Sink, since time.Time) notify.Receiver {
	return notify.Receiver{
		Name: sink.Name(), Since: since, Open: func(context.Context) (notify.Sink, error) { return sink, nil },
		Word: func(e journal.Entry) (notify.Message, notify.Interest) {
			if !(notify.Kinds{}).Has(e.Kind) {
				return notify.Message{}, notify.Unwanted
			}
			return notify.Message{ID: e.ID, Kind: string(e.Kind), Text: e.ID}, notify.Wanted
		},
	}
}

func TestAKillBeforeSendingLosesNothing(t *testing.T) {
	ctx, store, now := t.Context(), state.NewMemory(), time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC)
	if err := journal.Append(ctx, store, journal.Entry{ID: "a", Kind: journal.Failed, At: now}); err != nil {
		t.Fatal(err)
	}
	sink := &inbox{room: 10}
	killed := receiverOf(sink, now)
	killed.Open = func(context.Context) (notify.Sink, error) {
		runtime.Goexit()
		return sink, nil
	}
	var process sync.WaitGroup
	process.Go(func() { t.Errorf("it lived on: %v", notify.Relay(ctx, store, killed, now)) })
	process.Wait()
	for minutes, want := range []int{0, 1, 1} {
		later := now.Add(time.Duration(minutes) * time.Minute)
		if err := notify.Relay(ctx, store, receiverOf(sink, later), later); err != nil || len(sink.ids) != want {
			t.Errorf("after %d minutes: %v, %v", minutes, sink.ids, err)
		}
	}
}

func TestABurstIsOnePostThatShowsTheGravest(t *testing.T) {
	ctx, store, now := t.Context(), state.NewMemory(), time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC)
	var entries []journal.Entry
	for i := range 303 {
		kind := journal.Started
		if i >= 300 {
			kind = journal.Failed
		}
		entries = append(entries, journal.Entry{ID: fmt.Sprint(kind, "-", i), Kind: kind, At: now})
	}
	fake, slack := newFakeSlack(t)
	to := receiverOf(slack, now)
	if err := errors.Join(journal.Append(ctx, store, entries...), notify.Relay(ctx, store, to, now), notify.Relay(ctx, store, to, now)); err != nil {
		t.Fatal(err)
	}
	if len(fake.texts) != 1 || !strings.Contains(fake.texts[0], "started-21\nfailed-300\nfailed-301\nfailed-302\nAnd 278 more: 278 started.") {
		t.Errorf("got %q", fake.texts)
	}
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
	if err := notify.Relay(ctx, store, receiverOf(sink, now.Add(-2*time.Hour)), now); err == nil || !strings.Contains(err.Error(), "1 of 3") {
		t.Fatalf("got %v", err)
	}
	sink.room = 10
	var shards sync.WaitGroup
	for range 8 {
		shards.Go(func() {
			if err := notify.Relay(ctx, store, receiverOf(sink, now), now); err != nil {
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
