package announce

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"drover/internal/announce/plan"
	"drover/internal/client/outbound"
	"drover/internal/client/slack"
	"drover/internal/runtime/notify"
)

// bot is Slack during one pass.
type bot struct {
	channel channel
	poster  notify.Slack
	client  slack.Client
	// groups are the ids of the user groups by their handles.
	groups map[string]string
	// joinFailure spares each later message a search through all channels.
	joinFailure error
}

// connect reads the token and the user groups.
func (p *Pass) connect(ctx context.Context, c channel) (*bot, error) {
	token, err := p.Secrets.Read(ctx, c.token)
	if err != nil {
		return nil, fmt.Errorf("token: %w", err)
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return nil, errors.New("token is empty")
	}
	b := &bot{channel: c, poster: p.Slack}
	b.poster.Token, b.poster.Channel, b.poster.Timeout, b.poster.Attempts = token, c.name, c.timeout, c.attempts
	b.client = slack.Client{
		API: p.Slack.API, Token: token, UserAgent: p.Slack.UserAgent, Timeout: c.timeout,
		Retry: outbound.Policy{Attempts: c.attempts, FirstPause: time.Second / 2, LongestPause: time.Minute},
	}
	b.groups, err = b.client.Groups(ctx)
	return b, err
}

func (b *bot) post(ctx context.Context, m plan.Message) error {
	post := notify.Markup{Text: m.Text(b.groups[m.Handle()]), Username: b.channel.username, IconEmoji: b.channel.iconEmoji}
	err := b.poster.PostMarkup(ctx, post)
	if !errors.Is(err, notify.ErrNotInChannel) {
		return err
	}
	if b.joinFailure == nil {
		b.joinFailure = b.client.Join(ctx, b.channel.name)
	}
	if b.joinFailure != nil {
		return fmt.Errorf("join the channel %s: %w", b.channel.name, b.joinFailure)
	}
	return b.poster.PostMarkup(ctx, post)
}
