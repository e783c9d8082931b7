// Package gitrepo reads Git repositories over the smart HTTP protocol, so that any host works.
package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"drover/internal/client/outbound"
)

const (
	timeout      = 30 * time.Second
	maxRedirects = 5
	// maxRefsSize holds about a million refs; hosts list one or two for every pull request ever made.
	maxRefsSize = 64 << 20
)

// Auth is how to log in. The zero value is anonymous.
type Auth struct {
	Token string
}

// Client reads repositories. It caches no refs, and is safe for concurrent use.
type Client struct {
	// packs has more time than http.
	http, packs *http.Client
	// plain holds the loopback hosts that answered https with plain HTTP.
	plain sync.Map
	// graphs holds a *graph for each graphKey.
	graphs sync.Map
}

// New returns a client. getenv gives SSL_CERT_FILE, and may be nil.
func New(userAgent string, getenv func(string) string) *Client {
	transport := outbound.NewTransport(outbound.Options{UserAgent: userAgent, Tune: outbound.TrustCertFile(getenv)})
	return &Client{
		http:  &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: keepTokenAtHome},
		packs: &http.Client{Transport: transport, Timeout: 10 * timeout, CheckRedirect: keepTokenAtHome},
	}
}

// keepTokenAtHome is stricter than net/http, which also passes credentials to subdomains and other ports.
func keepTokenAtHome(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return outbound.Permanent(errors.New("too many redirects"))
	}
	if first := via[0].URL; next.URL.Scheme != first.Scheme || !strings.EqualFold(next.URL.Host, first.Host) {
		next.Header.Del("Authorization")
	}
	return nil
}

// Host returns a URL's host in lower case, with its port unless that is the scheme's own, or "" if it has none.
func Host(repoURL string) string {
	u, err := url.Parse(repoURL)
	if err != nil {
		return ""
	}
	usual := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]
	return strings.TrimSuffix(strings.ToLower(u.Host), usual)
}

// Refs lists a repository's branches and tags in one request.
func (c *Client) Refs(ctx context.Context, repoURL string, auth Auth) (Refs, error) {
	repo, err := parseURL(repoURL)
	if err != nil {
		return Refs{}, err
	}
	refs, err := outbound.Retry(ctx, func() (Refs, error) { return c.list(ctx, *repo, auth) })
	if err != nil {
		return Refs{}, fmt.Errorf("list the refs of %s: %w%s", repo, err, advice(err, auth))
	}
	return refs, nil
}

// CheckURL refuses the address of a repository that would never be asked.
func CheckURL(repoURL string) error {
	_, err := parseURL(repoURL)
	return err
}

// parseURL quotes no URL that it refuses, as that may hold a password.
func parseURL(repoURL string) (*url.URL, error) {
	u, err := url.Parse(repoURL)
	switch {
	case err != nil || u.Host == "" || u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("the repository's URL must look like https://host/path")
	case u.User != nil:
		return nil, fmt.Errorf("the URL of a repository on %s holds credentials: keep the token in a secret", u.Host)
	}
	return u, outbound.Confidential(u)
}

func advice(err error, auth Auth) string {
	switch {
	// Hosts answer alike for a repository that is missing and for one that is private.
	case !outbound.Refused(err) && !errors.Is(err, outbound.Status(http.StatusNotFound)):
		return ""
	case auth.Token == "":
		return ": check the URL; if the repository is private, it needs a token"
	}
	return ": check the URL, and that the token may read the repository"
}

func (c *Client) list(ctx context.Context, repo url.URL, auth Auth) (Refs, error) {
	body, _, err := c.advertisement(ctx, repo, auth, false)
	if err != nil {
		return Refs{}, err
	}
	return parseRefs(body)
}

// advertisement also returns where the repository turned out to be, since a fetch is a POST and cannot follow a redirect.
func (c *Client) advertisement(ctx context.Context, repo url.URL, auth Auth, modern bool) (body []byte, final url.URL, err error) {
	if _, ok := c.plain.Load(repo.Host); ok {
		repo.Scheme = "http"
	}
	target := repo.JoinPath("info", "refs")
	target.RawQuery = "service=git-upload-pack"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, repo, err
	}
	auth.sign(request)
	if modern {
		request.Header.Set("Git-Protocol", "version=2")
	}
	client := *c.http
	final = repo
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		final = url.URL{Scheme: next.URL.Scheme, Host: next.URL.Host, Path: strings.TrimSuffix(next.URL.Path, "/info/refs")}
		return keepTokenAtHome(next, via)
	}
	body, err = outbound.Read(&client, request, maxRefsSize)
	if errors.Is(err, http.ErrSchemeMismatch) && repo.Scheme == "https" && outbound.IsLoopback(repo.Hostname()) {
		c.plain.Store(repo.Host, true)
		return c.advertisement(ctx, repo, auth, modern)
	}
	return body, final, err
}

// sign sends the token as a password. GitHub's app tokens and GitLab's OAuth tokens each need
// their own user name; other tokens, and Gitea, take any.
func (a Auth) sign(r *http.Request) {
	token := strings.TrimSpace(a.Token)
	switch {
	case token == "":
	case strings.Contains(strings.ToLower(r.URL.Hostname()), "github"):
		r.SetBasicAuth("x-access-token", token)
	default:
		r.SetBasicAuth("oauth2", token)
	}
}
