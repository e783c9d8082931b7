package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// ErrNotInChannel is Slack's refusal of a bot that has not joined the channel.
var ErrNotInChannel = errors.New(`it answered "not_in_channel"`)

// Markup is a bot's post whose mentions and formatting are in force. Its author must escape users' text.
type Markup struct {
	Text      string `json:"text"`
	Username  string `json:"username,omitempty"`
	IconEmoji string `json:"icon_emoji,omitempty"`
}

// PostMarkup makes one post, paced with all others to the channel.
func (s Slack) PostMarkup(ctx context.Context, m Markup) error {
	body, err := json.Marshal(struct {
		Channel string `json:"channel"`
		Markup
	}{s.Channel, m})
	if err == nil {
		err = s.deliver(ctx, body)
	}
	if err != nil {
		return fmt.Errorf("post to Slack: %w", err)
	}
	return nil
}
