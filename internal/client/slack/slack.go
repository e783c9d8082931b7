// Package slack looks up user groups and joins channels with Slack's Web API. Posts go through notify, which paces them.
package slack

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
)

// The addresses of the API.
const (
	API    = "https://slack.com/api"
	GovAPI = "https://slack-gov.com/api"
)

const (
	maxReply = 16 << 20
	maxPages = 1000
)

// Client is one bot.
type Client struct {
	API, Token, UserAgent string
	// Timeout bounds each attempt of a call.
	Timeout time.Duration
	Retry   outbound.Policy
}

// reply has the fields of every answer that is used.
type reply struct {
	OK     bool   `json:"ok"`
	Error  string `json:"error"`
	Needed string `json:"needed"`
	Groups []struct {
		ID     string `json:"id"`
		Handle string `json:"handle"`
	} `json:"usergroups"`
	Channels []struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"channels"`
	Paging struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// Groups returns the ids of the user groups by their handles. It does not ask for their members.
func (c Client) Groups(ctx context.Context) (map[string]string, error) {
	r, err := c.call(ctx, "usergroups.list", nil)
	if err != nil {
		return nil, err
	}
	ids := make(map[string]string, len(r.Groups))
	for _, g := range r.Groups {
		ids[g.Handle] = g.ID
	}
	return ids, nil
}

// Join makes the bot a member of the public channel with this name or id.
func (c Client) Join(ctx context.Context, channel string) error {
	id, err := c.channelID(ctx, strings.TrimPrefix(channel, "#"))
	if err == nil {
		_, err = c.call(ctx, "conversations.join", url.Values{"channel": {id}})
	}
	return err
}

func (c Client) channelID(ctx context.Context, name string) (string, error) {
	form := url.Values{"exclude_archived": {"true"}, "limit": {"1000"}}
	for range maxPages {
		r, err := c.call(ctx, "conversations.list", form)
		if err != nil {
			return "", err
		}
		for _, channel := range r.Channels {
			if channel.Name == name || channel.ID == name {
				return channel.ID, nil
			}
		}
		if r.Paging.Next == "" {
			return "", errors.New("no public channel has that name; invite the bot")
		}
		form.Set("cursor", r.Paging.Next)
	}
	return "", fmt.Errorf("conversations.list has more than %d pages", maxPages)
}

// call repeats a failure, so it is only for methods that do no harm twice.
func (c Client) call(ctx context.Context, method string, form url.Values) (r reply, err error) {
	request := outbound.Request{
		Method: http.MethodPost, URL: strings.TrimSuffix(c.API, "/") + "/" + method, Body: []byte(form.Encode()),
		Header: map[string]string{"Authorization": "Bearer " + c.Token, "User-Agent": c.UserAgent, "Content-Type": "application/x-www-form-urlencoded"},
	}
	client := outbound.NewClient(outbound.Paired, c.Timeout)
	body, err := outbound.RetryBy(ctx, c.Retry, func() ([]byte, error) { return request.Read(ctx, client, maxReply) })
	switch {
	case err != nil:
		return r, fmt.Errorf("%s: %w", method, err)
	case json.Unmarshal(body, &r) == nil && r.OK:
		return r, nil
	case r.Needed != "":
		return r, fmt.Errorf("%s: the token lacks the scope %.60q", method, r.Needed)
	}
	return r, fmt.Errorf("%s: it answered %.60q", method, cmp.Or(r.Error, "something that is not its API's reply"))
}
