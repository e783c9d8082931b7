package outbound

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// maxRefusal is how many bytes of a refusal are kept.
const maxRefusal = 64 << 10

// NewClient returns a client that follows no redirect, which would carry a secret to a server that nobody named.
// A zero timeout leaves that to each request's context.
func NewClient(transport http.RoundTripper, timeout time.Duration) *http.Client {
	return &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
}

// Status is an unwanted HTTP status. It leaves the body out, as a server may echo the request.
type Status int

func (s Status) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the answer is %d %s", int(s), http.StatusText(int(s))))
}

// Refused reports whether the server did not accept the credentials, or the lack of them.
func Refused(err error) bool {
	return errors.Is(err, Status(http.StatusUnauthorized)) || errors.Is(err, Status(http.StatusForbidden))
}

// refusal is an answer other than 2xx.
type refusal struct {
	Status
	body []byte
	// pause is how long a rate limit says that it lasts.
	pause time.Duration
}

func (r *refusal) Unwrap() error { return r.Status }

// Refusal returns the status and body of the answer behind an error of Do or Read. The status is 0 if there is none.
func Refusal(err error) (status int, body []byte) {
	if r, ok := errors.AsType[*refusal](err); ok {
		return int(r.Status), r.body
	}
	return 0, nil
}

// AskedPause returns how long the rate limit behind an error says that it lasts, or 0.
func AskedPause(err error) time.Duration {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.pause
	}
	return 0
}

// Do sends a request and returns the answer if it is a 2xx. Its errors leave the URL out, which may be a secret.
func Do(client *http.Client, r *http.Request) (*http.Response, error) {
	response, err := client.Do(r)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	return nil, refusalOf(response)
}

// refusalOf takes GitHub's 403 for a rate limit as the 429 that it means.
func refusalOf(response *http.Response) *refusal {
	r := &refusal{Status: Status(response.StatusCode)}
	r.body, _ = io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // The status stands, whatever becomes of the body.
	pause, given := RetryAfter(response.Header, time.Now())
	switch {
	case r.Status != http.StatusTooManyRequests && r.Status != http.StatusForbidden:
	case given:
		r.Status, r.pause = http.StatusTooManyRequests, pause
	case response.Header.Get("X-Ratelimit-Remaining") == "0":
		r.Status, r.pause = http.StatusTooManyRequests, time.Minute
	}
	return r
}

// RetryAfter returns the pause that an answer asks for, in seconds or as a date.
func RetryAfter(answer http.Header, now time.Time) (pause time.Duration, given bool) {
	text := answer.Get("Retry-After")
	if seconds, err := strconv.ParseInt(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(text); err == nil {
		return at.Sub(now), true
	}
	return 0, false
}

// Read is Do that returns the body, if it has at most limit bytes.
func Read(client *http.Client, r *http.Request, limit int64) ([]byte, error) {
	response, err := Do(client, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(body)) > limit {
		return nil, TooLarge(limit)
	}
	return body, err
}

// Request is a request whose whole answer is wanted.
type Request struct {
	Method, URL string
	// Header is sent less its empty values. A Body is JSON unless Header gives another type.
	Header map[string]string
	Body   []byte
}

// Read sends the request once, as the function Read does.
func (r Request) Read(ctx context.Context, client *http.Client, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, Permanent(errors.New("its address is not a valid URL"))
	}
	if r.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.Header {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	return Read(client, request, limit)
}

// TooLarge is the error for an answer of more than limit bytes.
func TooLarge(limit int64) error {
	if limit%(1<<20) == 0 {
		return Permanent(fmt.Errorf("the answer is larger than %d MiB", limit>>20))
	}
	return Permanent(fmt.Errorf("the answer is larger than %d bytes", limit))
}
