// Package notify tells people what happened, in Slack or through a webhook.
package notify

import (
	"context"
	"encoding/json"

	"drover/internal/client/webhook"
)

// Message is one piece of news.
type Message struct {
	// ID is the same in every attempt.
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Lines follow the text, each on a line of its own.
	Lines []string `json:"lines,omitempty"`
	// Covers are further ids that count as sent with it.
	Covers []string `json:"-"`
	// Event is the typed record behind it.
	Event any `json:"event,omitempty"`
}

// Sink is somewhere to send messages.
type Sink interface {
	// Name is stable, and holds no secret.
	Name() string
	// Send returns how many of the messages, from the first on, were delivered.
	Send(ctx context.Context, messages []Message) (sent int, err error)
}

// Webhook posts each message as JSON.
type Webhook webhook.Config

// Name implements Sink.
func (Webhook) Name() string { return "webhook" }

// Send implements Sink.
func (w Webhook) Send(ctx context.Context, messages []Message) (int, error) {
	for i, m := range messages {
		body, err := json.Marshal(m)
		if err == nil {
			err = webhook.Send(ctx, webhook.Config(w), m.ID, body)
		}
		if err != nil {
			return i, err
		}
	}
	return len(messages), nil
}
