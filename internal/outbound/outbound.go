// Package outbound holds the rules that the clients of Git hosts, registries, Jenkins and webhooks share:
// what is trusted, what may be sent in the clear, what is tried again and how much is read.
package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	attempts = 3
	// firstPause is the wait before the second attempt; it doubles for each further one.
	firstPause = 200 * time.Millisecond
	// idleConnections lets each of a pass's parallel look-ups keep its connection.
	idleConnections = 64
	// maxRefusal is how many bytes of a refusal an Explainer gets.
	maxRefusal = 64 << 10
)

// IsLoopback reports whether a host, given without a port, is this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// Confidential returns an error unless a secret may be sent to the URL.
func Confidential(u *url.URL) error {
	if u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Hostname()) {
		return nil
	}
	return Permanent(fmt.Errorf("%s://%s is refused: use https (plain http is for loopback hosts only)", u.Scheme, u.Host))
}

// Transport is an http.RoundTripper that refuses plain HTTP to other machines, redirects included.
type Transport struct {
	userAgent string
	inner     func() (*http.Transport, error)
}

// NewTransport returns a transport that trusts the system's roots and those in SSL_CERT_FILE. getenv may be nil.
func NewTransport(userAgent string, getenv func(string) string) *Transport {
	return &Transport{userAgent, sync.OnceValues(func() (*http.Transport, error) {
		t := http.DefaultTransport.(*http.Transport).Clone()
		t.MaxIdleConnsPerHost = idleConnections
		if getenv == nil || getenv("SSL_CERT_FILE") == "" {
			return t, nil
		}
		roots, err := Roots(getenv("SSL_CERT_FILE"))
		t.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
		return t, err
	})}
}

// Roots returns the system's roots with those in the file that SSL_CERT_FILE names, if it names one.
func Roots(file string) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if file == "" {
		return roots, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("SSL_CERT_FILE: %w", err)
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("SSL_CERT_FILE: %s holds no certificate", file)
	}
	return roots, nil
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := Confidential(r.URL); err != nil {
		return nil, err
	}
	inner, err := t.inner()
	if err != nil {
		return nil, Permanent(err)
	}
	if t.userAgent != "" {
		r = r.Clone(r.Context())
		r.Header.Set("User-Agent", t.userAgent)
	}
	return inner.RoundTrip(r)
}

const longestPause = 5 * time.Second

// NoRedirects is a CheckRedirect that hands a redirect back as the answer.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// Status is an unwanted HTTP status. It leaves the body out, as a server may echo the request.
type Status int

func (s Status) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the answer is %d %s", int(s), http.StatusText(int(s))))
}

// Refused reports whether the server did not accept the credentials, or the lack of them.
func Refused(err error) bool {
	return errors.Is(err, Status(http.StatusUnauthorized)) || errors.Is(err, Status(http.StatusForbidden))
}

// Do sends a request and returns the answer if it is a 2xx. Its errors leave the URL out, which may be a secret.
func Do(client *http.Client, r *http.Request) (*http.Response, error) { return do(client, r, nil) }

// Explainer picks from the body of a refusal what may be shown, or "".
type Explainer func(body []byte) string

func do(client *http.Client, r *http.Request, explain Explainer) (*http.Response, error) {
	response, err := client.Do(r)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	failure := failureOf(response)
	if explain == nil {
		return nil, failure
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // The status stands, whatever becomes of the body.
	if text := explain(body); text != "" {
		return nil, fmt.Errorf("%w: %s", failure, text)
	}
	return nil, failure
}

// limited is a rate limit that says how long it lasts.
type limited struct {
	Status
	pause time.Duration
}

func (l limited) Unwrap() error { return l.Status }

// failureOf takes GitHub's 403 for a rate limit as the 429 that it means.
func failureOf(response *http.Response) error {
	status := Status(response.StatusCode)
	seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	switch {
	case status != http.StatusTooManyRequests && status != http.StatusForbidden:
	case err == nil:
		return limited{http.StatusTooManyRequests, time.Duration(seconds) * time.Second}
	case response.Header.Get("X-Ratelimit-Remaining") == "0":
		return limited{http.StatusTooManyRequests, time.Minute}
	}
	return status
}

// Read is Do that returns the body, if it has at most limit bytes.
func Read(client *http.Client, r *http.Request, limit int64) ([]byte, error) {
	return ReadExplained(client, r, limit, nil)
}

// ReadExplained is Read whose error also gives the server's reason for a refusal.
func ReadExplained(client *http.Client, r *http.Request, limit int64, explain Explainer) ([]byte, error) {
	response, err := do(client, r, explain)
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

// TooLarge is the error for an answer of more than limit bytes.
func TooLarge(limit int64) error {
	if limit%(1<<20) == 0 {
		return Permanent(fmt.Errorf("the answer is larger than %d MiB", limit>>20))
	}
	return Permanent(fmt.Errorf("the answer is larger than %d bytes", limit))
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error that another attempt cannot mend.
func Permanent(err error) error { return permanent{err} }

// Retry makes a few quick attempts while the failure may be a passing one: a broken connection, 408, 429 or 5xx.
// It waits out a short rate limit, and leaves a long one to the next pass.
func Retry[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	for n := 1; ; n++ {
		result, err := attempt()
		limit, _ := errors.AsType[limited](err)
		switch {
		case err == nil || !mayPass(err) || limit.pause > longestPause:
			return result, err
		case n == attempts:
			return result, fmt.Errorf("%w (tried %d times)", err, attempts)
		}
		select {
		case <-ctx.Done():
			return result, errors.Join(ctx.Err(), err)
		case <-time.After(max(firstPause<<(n-1), limit.pause)):
		}
	}
}

func mayPass(err error) bool {
	_, lasting := errors.AsType[permanent](err)
	if s, ok := errors.AsType[Status](err); ok && !lasting {
		return s >= 500 || s == http.StatusTooManyRequests || s == http.StatusRequestTimeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	// A host that hangs has had its time: more attempts would only hold up the pass.
	late := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
	return !lasting && !untrusted && !late && !errors.Is(err, http.ErrSchemeMismatch)
}
