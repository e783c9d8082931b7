package tell

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

type sink struct {
	name string
	send func([]notify.Message) error
}

func (s sink) Name() string { return s.name }

func (s sink) Send(_ context.Context, messages []notify.Message) (int, error) {
	if err := s.send(messages); err != nil {
		return 0, err
	}
	return len(messages), nil
}

func TestASinkThatHangsHoldsUpNoOther(t *testing.T) {
	ctx, store, now := t.Context(), state.NewMemory(), time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC)
	release, arrived := make(chan struct{}), make(chan string, 2)
	round := &Round{Store: store, Pass: &upgrade.Result{}, Began: now, Now: now}
	round.Sinks = []notify.Sink{
		sink{"dead", func([]notify.Message) error { <-release; return errors.New("no answer") }},
		sink{"live", func(messages []notify.Message) error { arrived <- messages[0].ID; return nil }},
	}
	var couriers Couriers
	for _, id := range []string{"a", "b"} {
		if err := journal.Append(ctx, store, journal.Entry{ID: id, Kind: journal.Failed, At: now}); err != nil {
			t.Fatal(err)
		}
		for len(arrived) == 0 {
			couriers.Start(ctx, round)
			time.Sleep(time.Millisecond)
		}
		if got := <-arrived; got != id {
			t.Errorf("got %s, want %s", got, id)
		}
	}
	close(release)
	couriers.Wait()
	if warnings := couriers.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0].Message, "no answer") {
		t.Errorf("got %v", warnings)
	}
}
