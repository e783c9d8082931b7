package appinterface

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"drover/internal/client/outbound"
)

const (
	maxReplySize = 256 << 20
	// fetchers is how many files are asked for at once.
	fetchers = 8
)

// client speaks HTTP to one qontract-server.
type client struct {
	origin url.URL
	token  string
	http   *http.Client
	retry  outbound.Policy
}

// do sends a request until it succeeds or cannot. All requests only read, so all may be repeated.
func (c *client) do(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	target := c.origin
	target.Path = path
	request := outbound.Request{Method: method, URL: target.String(), Header: map[string]string{"Authorization": c.token}, Body: body}
	var reply []byte
	tries := 0
	err := c.retry.Do(ctx, func() (err error) {
		tries++
		reply, err = request.Read(ctx, c.http, maxReplySize)
		// Even a timeout is worth another attempt, since no job can go on without its data.
		if errors.Is(err, context.DeadlineExceeded) {
			return outbound.Passing(err, 0)
		}
		return err
	})
	status, _ := outbound.Refusal(err)
	switch {
	case err == nil:
		return reply, nil
	case outbound.Refused(err):
		return nil, fmt.Errorf("%s %s: %w: check graphql.token or GRAPHQL_TOKEN, which is sent only to graphql.server or GRAPHQL_SERVER", method, path, err)
	case status/100 == 3:
		return nil, fmt.Errorf("%s %s: %w: redirects are not followed, so give the final URL", method, path, err)
	case tries == c.retry.Attempts:
		return nil, fmt.Errorf("%s %s, tried %d times: %w", method, path, tries, err)
	}
	return nil, fmt.Errorf("%s %s: %w", method, path, err)
}

func (c *client) getJSON(ctx context.Context, path string, v any) error {
	reply, err := c.do(ctx, http.MethodGet, path, nil)
	if err == nil && json.Unmarshal(reply, v) != nil {
		return fmt.Errorf("GET %s: %w", path, errStrangeReply)
	}
	return err
}

var errStrangeReply = errors.New("the answer is not a qontract-server's")

// latest returns the sha of the newest bundle.
func (c *client) latest(ctx context.Context) (string, error) {
	reply, err := c.do(ctx, http.MethodGet, "/sha256", nil)
	if err != nil {
		return "", err
	}
	sha := commitID(strings.TrimSpace(string(reply)))
	if sha == "" {
		return "", fmt.Errorf("GET /sha256: %w", errStrangeReply)
	}
	return sha, nil
}

// query fills data from a GraphQL query. Partial data is no answer.
func (c *client) query(ctx context.Context, sha, query string, data any) error {
	body, err := json.Marshal(map[string]string{"query": query})
	if err != nil {
		return err
	}
	text, err := c.do(ctx, http.MethodPost, "/graphqlsha/"+sha, body)
	if err != nil {
		return err
	}
	var reply struct {
		Data   json.RawMessage
		Errors []struct{ Message string }
	}
	err = json.Unmarshal(text, &reply)
	switch {
	case len(reply.Errors) > 0:
		return fmt.Errorf("the query %s failed: %.300q", query, c.redact(reply.Errors[0].Message))
	case err != nil || json.Unmarshal(reply.Data, data) != nil:
		return fmt.Errorf("the query %s: %w", query, errStrangeReply)
	}
	return nil
}

func (c *client) redact(text string) string {
	if words := strings.Fields(c.token); len(words) > 0 {
		return strings.ReplaceAll(text, words[len(words)-1], "[token]")
	}
	return text
}

// change is an entry of a diff. New is nil for a file that was removed.
type change struct {
	New json.RawMessage `json:"new"`
}

// raw fetches a datafile or a resourcefile; it returns nil if the bundle has none there.
func (c *client) raw(ctx context.Context, sha, kind, path string) (json.RawMessage, error) {
	if !strings.HasPrefix(path, "/") {
		return nil, nil
	}
	var entry change
	route := "/diff/" + sha + "/" + sha + "/" + kind + path
	err := c.getJSON(ctx, route, &entry)
	// A dropped bundle and a proxy answer 404 too: only these words mean that there is no file.
	if status, body := outbound.Refusal(err); status == http.StatusNotFound && string(body) == kind+" not found" {
		return nil, nil
	}
	if err == nil && entry.New == nil {
		err = fmt.Errorf("GET %s: %w", route, errStrangeReply)
	}
	return entry.New, err
}
