package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
)

const (
	markPrefix = "drover/notified/"
	markFormat = 1
	// patience is for how long an event is still news.
	patience = 24 * time.Hour
	// relayWithin bounds a delivery, and settleWithin the write that follows it. Together they are well within a lease.
	relayWithin  = 20 * time.Second
	settleWithin = 5 * time.Second
	leaseFor     = time.Minute
)

// Receiver is someone who is told, and of what.
type Receiver struct {
	// Name is stable, and holds no secret.
	Name string
	// Since is the time of its first news, if the store does not know it yet.
	Since time.Time
	// Open is called only where there is something to send.
	Open func(context.Context) (Sink, error)
	// Word returns the message for an entry, and whether the receiver wants it.
	Word func(journal.Entry) (Message, Interest)
	// Notices returns what the journal does not hold, less that of the ids which the receiver has had. It may be nil.
	Notices func(ctx context.Context, had func(id string) bool) []Message
}

// Interest is whether a receiver wants an entry.
type Interest int

// The degrees of interest.
const (
	Unwanted Interest = iota
	Wanted
	// Undecided is asked again, as a later pass or another shard may know more.
	Undecided
)

// mark is what a receiver has been given.
type mark struct {
	Format int `json:"format"`
	// Since is when the receiver was first used. It is told of nothing earlier.
	Since time.Time `json:"since"`
	// Pages are those of the journal that need no second look.
	Pages []string `json:"pages,omitempty"`
	// Sent gives the time of each delivery, by id.
	Sent map[string]time.Time `json:"sent,omitempty"`
	// Lease is until when some process is sending.
	Lease time.Time `json:"lease,omitzero"`
}

func (m *mark) had(id string) bool {
	_, sent := m.Sent[id]
	return sent
}

// leased takes a lease that ends too far ahead for that of a wrong clock.
func (m *mark) leased(now time.Time) bool {
	return m.Lease.After(now) && m.Lease.Before(now.Add(2*leaseFor))
}

// Relay sends a receiver the news that it has not had. A lease in the store keeps other processes from sending
// the same. News is marked only once it is sent, so a kill may repeat a message but loses none.
func Relay(ctx context.Context, store state.Store, to Receiver, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, relayWithin)
	defer cancel()
	key := markPrefix + to.Name
	m := mark{Format: markFormat, Since: to.Since.UTC(), Sent: map[string]time.Time{}}
	revision, err := state.LoadOwn(ctx, store, key, markFormat, &m)
	if err != nil || m.leased(now) {
		return err
	}
	keys, err := journal.Pages(ctx, store, now.Add(-patience), now.Add(patience))
	if err != nil {
		return err
	}
	news, done, unread := m.unsent(ctx, store, keys, to, now)
	if to.Notices != nil {
		news = append(news, to.Notices(ctx, m.had)...)
	}

	switch {
	case len(news) > 0:
		m.Lease = now.Add(leaseFor).UTC()
	case revision != "" && slices.Equal(done, m.Pages):
		return unread
	default:
		m.Pages = done
	}
	revision, err = state.Save(ctx, store, key, m, revision)
	if errors.Is(err, state.ErrConflict) {
		return unread // Another process is at it.
	}
	if err != nil || len(news) == 0 {
		return errors.Join(err, unread)
	}

	sent, failure := deliver(ctx, to, news)
	if failure == nil {
		m.Pages = done
	} else {
		failure = fmt.Errorf("%d of %d notifications wait for the next pass: %w", len(news)-sent, len(news), failure)
	}
	m.note(news[:sent], now)
	settling, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleWithin)
	defer cancel()
	if _, err = state.Save(settling, store, key, m, revision); err != nil {
		err = fmt.Errorf("what was sent is not marked, and may be sent again: %w", err)
	}
	return errors.Join(failure, unread, err)
}

// unsent returns the news on unread pages, and the pages that are done with once it is sent.
func (m *mark) unsent(ctx context.Context, store state.Store, keys []string, to Receiver, now time.Time) (news []Message, done []string, err error) {
	met := map[string]bool{}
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
		decided := true
		for _, e := range entries {
			if m.had(e.ID) || met[e.ID] || e.At.Before(now.Add(-patience)) || e.At.Before(m.Since) {
				continue
			}
			message, interest := to.Word(e)
			if interest == Wanted {
				met[e.ID], news = true, append(news, message)
			}
			decided = decided && interest != Undecided
		}
		if decided {
			done = append(done, key)
		}
	}
	return news, done, err
}

// note marks messages as sent, and ends the lease.
func (m *mark) note(sent []Message, now time.Time) {
	m.Lease = time.Time{}
	maps.DeleteFunc(m.Sent, func(_ string, at time.Time) bool { return at.Before(now.Add(-2 * patience)) })
	for _, message := range sent {
		for _, id := range append([]string{message.ID}, message.Covers...) {
			m.Sent[id] = now.UTC()
		}
	}
}

func deliver(ctx context.Context, to Receiver, news []Message) (sent int, err error) {
	sink, err := to.Open(ctx)
	if err != nil {
		return 0, err
	}
	if slack, ok := sink.(Slack); ok {
		return slack.sendBurst(ctx, news)
	}
	return sink.Send(ctx, news)
}
