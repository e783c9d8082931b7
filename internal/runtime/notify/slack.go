package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/lib/term"
)

const (
	// slackLines keeps a post short enough to read.
	slackLines = 25
	slackAPI   = "https://slack.com/api"
	timeout    = 10 * time.Second
	maxReply   = 1 << 20
	attempts   = 3
)

var slackEscape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Slack posts through an incoming webhook or, with a token, as a bot.
// Posts to one channel are a second apart, and a rate limit is waited out.
type Slack struct {
	WebhookURL     string
	Token, Channel string
	// API replaces Slack's own address, for a bot.
	API       string
	UserAgent string
	// Pacer is nil for that of the process.
	Pacer *Pacer
	// Timeout and Attempts replace the defaults for one post, unless they are zero.
	Timeout  time.Duration
	Attempts int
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

// Send implements Sink. It leaves nothing out, so many messages make several posts.
func (s Slack) Send(ctx context.Context, messages []Message) (int, error) {
	for sent := 0; sent < len(messages); sent += slackLines {
		var lines []string
		for _, m := range messages[sent:min(sent+slackLines, len(messages))] {
			lines = append(append(lines, m.Text), m.Lines...)
		}
		if err := s.Post(ctx, lines...); err != nil {
			return sent, err
		}
	}
	return len(messages), nil
}

// Post makes one post of lines of plain text.
func (s Slack) Post(ctx context.Context, lines ...string) error {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = slackEscape.Replace(term.Safe(line))
	}
	body, err := json.Marshal(slackPost{Channel: s.Channel, Text: strings.Join(escaped, "\n")})
	if err == nil {
		err = s.deliver(ctx, body)
	}
	if err != nil {
		return fmt.Errorf("post to Slack: %w", err)
	}
	return nil
}

// deliver repeats only what a rate limit has refused. After any other failure the post may have been made all the same.
func (s Slack) deliver(ctx context.Context, body []byte) (err error) {
	request := s.request(body)
	if target, err := url.Parse(request.URL); err != nil || !outbound.IsWeb(target) {
		return errors.New("the URL must look like https://host/path")
	}
	client, pacer := outbound.NewClient(outbound.Paired, cmp.Or(s.Timeout, timeout)), cmp.Or(s.Pacer, sharedPacer)
	address := request.URL + " " + strings.TrimPrefix(s.Channel, "#")
	for range cmp.Or(s.Attempts, attempts) {
		if err := pacer.await(ctx, address); err != nil {
			return err
		}
		var reply []byte
		reply, err = request.Read(ctx, client, maxReply)
		if err == nil {
			return s.refusalIn(reply)
		}
		if !errors.Is(err, outbound.Status(http.StatusTooManyRequests)) {
			return err
		}
		pacer.pause(address, outbound.AskedPause(err))
	}
	return err
}

func (s Slack) request(body []byte) outbound.Request {
	request := outbound.Request{
		Method: http.MethodPost, URL: s.WebhookURL, Body: body,
		Header: map[string]string{"User-Agent": s.UserAgent, "Content-Type": "application/json; charset=utf-8", "Connection": "close"},
	}
	if s.WebhookURL == "" {
		request.URL = strings.TrimSuffix(cmp.Or(s.API, slackAPI), "/") + "/chat.postMessage"
		request.Header["Authorization"] = "Bearer " + strings.TrimSpace(s.Token)
	}
	return request
}

// refusalIn reads a bot's reply, since the API refuses with a 200.
func (s Slack) refusalIn(text []byte) error {
	var reply struct {
		OK    bool   `json:"ok"`
		Error string `json:"error"`
	}
	if s.WebhookURL == "" && (json.Unmarshal(text, &reply) != nil || !reply.OK) {
		if reply.Error == "not_in_channel" {
			return fmt.Errorf("channel %s: %w", s.Channel, ErrNotInChannel)
		}
		return fmt.Errorf("channel %s: it answered %.60q", s.Channel, cmp.Or(reply.Error, "something that is not its API's reply"))
	}
	return nil
}
