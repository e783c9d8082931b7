// Package notify tells people what happened, in Slack or through a webhook.
package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/client/webhook"
	"drover/internal/lib/term"
)

const (
	// slackLines keeps a message short enough to read, and a large pass within Slack's rate limit.
	slackLines = 25
	slackAPI   = "https://slack.com/api"
	timeout    = 10 * time.Second
	maxReply   = 1 << 20
)

// Message is one piece of news.
type Message struct {
	// ID is the same in every attempt.
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Text string `json:"text"`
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

// Slack posts through an incoming webhook or, with a token, as a bot.
type Slack struct {
	WebhookURL     string
	Token, Channel string
	// API replaces Slack's own address, for a bot.
	API       string
	UserAgent string
}

// Name implements Sink.
func (Slack) Name() string { return "slack" }

type slackPost struct {
	Channel string `json:"channel,omitempty"`
	Text    string `json:"text"`
	// Markup and previews stay off, so that users' text stays text.
	Markup   bool `json:"mrkdwn"`
	Previews bool `json:"unfurl_links"`
}

// Send implements Sink.
func (s Slack) Send(ctx context.Context, messages []Message) (int, error) {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	for sent := 0; sent < len(messages); sent += slackLines {
		var lines []string
		for _, m := range messages[sent:min(sent+slackLines, len(messages))] {
			lines = append(lines, escape.Replace(term.Safe(m.Text)))
		}
		body, err := json.Marshal(slackPost{Channel: s.Channel, Text: strings.Join(lines, "\n")})
		if err == nil {
			err = s.post(ctx, messages[sent].ID, body)
		}
		if err != nil {
			return sent, fmt.Errorf("post to Slack: %w", err)
		}
	}
	return len(messages), nil
}

func (s Slack) post(ctx context.Context, id string, body []byte) error {
	if s.WebhookURL != "" {
		return webhook.Send(ctx, webhook.Config{URL: s.WebhookURL, UserAgent: s.UserAgent}, id, body)
	}
	client := outbound.NewClient(outbound.Paired, timeout)
	request := outbound.Request{
		Method: http.MethodPost, URL: strings.TrimSuffix(cmp.Or(s.API, slackAPI), "/") + "/chat.postMessage", Body: body,
		Header: map[string]string{
			"Authorization": "Bearer " + strings.TrimSpace(s.Token), "User-Agent": s.UserAgent,
			"Content-Type": "application/json; charset=utf-8", "Connection": "close",
		},
	}
	text, err := outbound.Retry(ctx, func() ([]byte, error) {
		text, err := request.Read(ctx, client, maxReply)
		if !errors.Is(err, outbound.Status(http.StatusTooManyRequests)) {
			// The message may have been posted all the same.
			err = outbound.Permanent(err)
		}
		return text, err
	})
	if err != nil {
		return err
	}
	// Slack refuses with a 200.
	var reply struct {
		OK    bool   `json:"ok"`
		Error string `json:"error"`
	}
	if json.Unmarshal(text, &reply) != nil || !reply.OK {
		return fmt.Errorf("channel %s: it answered %.60q", s.Channel, cmp.Or(reply.Error, "something that is not its API's reply"))
	}
	return nil
}
