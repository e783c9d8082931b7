package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/runtime/order"
	"drover/internal/runtime/state"
)

const (
	markPrefix = "drover/notified/"
	markFormat = 1
	// patience is for how long an event is still news.
	patience = 24 * time.Hour
	// handBackWithin bounds the write that follows a failed delivery.
	handBackWithin = 5 * time.Second
)

// mark is what a sink has been given.
type mark struct {
	Format int `json:"format"`
	// Since is when the sink was first used. It is told of nothing earlier.
	Since time.Time `json:"since"`
	// Pages are those of the journal that need no second look.
	Pages []string `json:"pages,omitempty"`
	// Sent gives the time of each event, by id.
	Sent map[string]time.Time `json:"sent,omitempty"`
}

// Relay sends a sink the journal's news that it has not had. A sink that is new to the
// store starts at began. Events are claimed in the store before they are sent, so neither a
// restart nor another shard repeats one; those that could not be sent are handed back.
func Relay(ctx context.Context, store state.Store, sink Sink, began, now time.Time) error {
	key := markPrefix + sink.Name()
	m := mark{Format: markFormat, Since: began.UTC(), Sent: map[string]time.Time{}}
	revision, err := state.LoadOwn(ctx, store, key, markFormat, &m)
	if err != nil {
		return err
	}
	from := now.Add(-patience)
	keys, err := journal.Pages(ctx, store, from, now.Add(patience))
	if err != nil || revision != "" && slices.Equal(keys, m.Pages) {
		return err
	}
	news, unread := m.claim(ctx, store, keys, from)
	if _, err := state.Save(ctx, store, key, m, revision); errors.Is(err, state.ErrConflict) {
		return unread // Another process is at it.
	} else if err != nil {
		return err
	}
	sent, err := sink.Send(ctx, news)
	if err != nil {
		err = fmt.Errorf("%d of %d notifications wait for the next pass: %w", len(news)-sent, len(news), err)
		return errors.Join(err, unread, handBack(ctx, store, key, news[sent:]))
	}
	return unread
}

// claim adds the news on unread pages to the mark, and returns it.
func (m *mark) claim(ctx context.Context, store state.Store, keys []string, from time.Time) (news []Message, err error) {
	maps.DeleteFunc(m.Sent, func(_ string, at time.Time) bool { return at.Before(from.Add(-patience)) })
	var done []string
	for _, key := range keys {
		if _, seen := slices.BinarySearch(m.Pages, key); seen {
			done = append(done, key)
			continue
		}
		entries, failure := journal.Page(ctx, store, key)
		if failure != nil {
			err = failure
			continue
		}
		done = append(done, key)
		for _, e := range entries {
			_, sent := m.Sent[e.ID]
			if message, ok := messageOf(e); ok && !sent && !e.At.Before(from) && !e.At.Before(m.Since) {
				m.Sent[e.ID], news = e.At, append(news, message)
			}
		}
	}
	m.Pages = done
	return news, err
}

func handBack(ctx context.Context, store state.Store, key string, unsent []Message) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handBackWithin)
	defer cancel()
	for {
		var m mark
		revision, err := state.LoadOwn(ctx, store, key, markFormat, &m)
		if err != nil {
			return err
		}
		for _, message := range unsent {
			delete(m.Sent, message.ID)
		}
		m.Pages = nil
		if _, err = state.Save(ctx, store, key, m, revision); !errors.Is(err, state.ErrConflict) || ctx.Err() != nil {
			return err
		}
	}
}

// messageOf words an entry, if it is of a kind that people are told of.
func messageOf(e journal.Entry) (Message, bool) {
	m := Message{ID: e.ID, Kind: string(e.Kind), Event: e}
	switch e.Kind {
	case journal.Started, journal.Finished, journal.Failed, journal.Stuck:
		m.Text = fmt.Sprintf("%s: upgrade %s, %s", e.Subject(), e.Kind, e.Detail())
	case journal.Halted:
		m.Text = fmt.Sprintf("%s: halted %s", e.Subject(), e.Detail())
	case journal.ApprovalWanted:
		m.Text = fmt.Sprintf("%s: approval wanted, %s", e.Subject(), e.Detail())
	case journal.OrderGiven:
		if e.Order != nil && e.Order.Kind == order.Halt {
			m.Kind, m.Text = string(journal.Halted), fmt.Sprintf("%s gave %s: %s", e.Actor, e.Subject(), e.Detail())
		}
	}
	return m, m.Text != ""
}
