// Package registry asks OCI registries whether an image exists, and for its digest.
package registry

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"drover/internal/client/outbound"
)

const (
	timeout      = 30 * time.Second
	digestHeader = "Docker-Content-Digest"
	// maxManifestSize is what the distribution specification asks registries to accept.
	maxManifestSize = 4 << 20
	// manifestTypes must be complete: a registry answers 404 for a manifest of a type that was not asked for.
	manifestTypes = "application/vnd.oci.image.index.v1+json,application/vnd.oci.image.manifest.v1+json," +
		"application/vnd.docker.distribution.manifest.list.v2+json,application/vnd.docker.distribution.manifest.v2+json," +
		"application/vnd.docker.distribution.manifest.v1+prettyjws,application/vnd.docker.distribution.manifest.v1+json"
)

// ErrNotFound means that the registry, asked for the manifest, said that it has none. An outage or a refusal never is this.
var ErrNotFound = errors.New("the registry has no such image")

// Client looks up images. It keeps logins but no answers, and is safe for concurrent use.
type Client struct {
	transport http.RoundTripper
	digest    *regexp.Regexp
	// sessions holds a func() (http.RoundTripper, error) for each sessionKey, which shakes hands once.
	sessions sync.Map
}

type sessionKey struct {
	repository string
	login
}

// New returns a client. getenv gives SSL_CERT_FILE, and may be nil.
func New(userAgent string, getenv func(string) string) *Client {
	return &Client{
		transport: outbound.NewTransport(outbound.Options{UserAgent: userAgent, Tune: outbound.TrustCertFile(getenv)}),
		digest:    regexp.MustCompile(`^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$`),
	}
}

// Digest returns the digest of an image's manifest, or of its index if it has several architectures.
func (c *Client) Digest(ctx context.Context, image string, credentials Credentials) (string, error) {
	ref, err := name.ParseReference(image)
	if err != nil {
		return "", fmt.Errorf("%q is not an image's name", image)
	}
	if host := (url.URL{Host: ref.Context().RegistryStr()}); outbound.IsLoopback(host.Hostname()) {
		// The library knows only some spellings of loopback. Whatever else it would send in the clear, the transport refuses.
		ref, _ = name.ParseReference(image, name.Insecure)
	}
	key := sessionKey{ref.Context().Name(), credentials.loginFor(ref.Context())}
	digest, err := outbound.Retry(ctx, func() (string, error) { return c.lookUp(ctx, ref, key) })
	switch {
	case err == nil:
		return digest, nil
	case outbound.Refused(err) && key.login == login{}:
		return "", fmt.Errorf("image %s: %w: no credentials apply to it", image, err)
	case outbound.Refused(err):
		return "", fmt.Errorf("image %s: %w: check that the credentials may pull it", image, err)
	}
	return "", fmt.Errorf("image %s: %w", image, err)
}

// CheckRepository refuses a name, without a tag, that no registry could be asked for.
func CheckRepository(repository string) error {
	if _, err := name.NewRepository(repository); err != nil {
		return fmt.Errorf("%q is not an image's name, which is in lower case and has no tag", repository)
	}
	return nil
}

func (c *Client) lookUp(ctx context.Context, ref name.Reference, key sessionKey) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	handshake, _ := c.sessions.LoadOrStore(key, sync.OnceValues(func() (http.RoundTripper, error) {
		auth := authn.Anonymous
		if key.login != (login{}) {
			auth = &authn.Basic{Username: key.user, Password: key.password}
		}
		return transport.NewWithContext(ctx, ref.Context().Registry, auth, c.transport, []string{ref.Scope(transport.PullScope)})
	}))
	session, err := handshake.(func() (http.RoundTripper, error))()
	if err != nil {
		c.sessions.Delete(key)
		return "", fmt.Errorf("log in: %w", withoutBody(err))
	}
	digest, err := c.manifestDigest(ctx, &http.Client{Transport: session}, ref)
	switch {
	// This comes before withoutBody, so that a 404 of the token service cannot pass for the manifest's.
	case errors.Is(err, outbound.Status(http.StatusNotFound)):
		return "", outbound.Permanent(ErrNotFound)
	case err != nil:
		c.sessions.Delete(key)
		return "", withoutBody(err)
	}
	return digest, nil
}

// manifestDigest starts with HEAD, which registries do not count as a pull.
func (c *Client) manifestDigest(ctx context.Context, client *http.Client, ref name.Reference) (string, error) {
	// The session changes the scheme if a loopback registry turned out to speak plain HTTP.
	target := "https://" + ref.Context().RegistryStr() + "/v2/" + ref.Context().RepositoryStr() + "/manifests/" + ref.Identifier()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, target, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept", manifestTypes)
	// The session writes its credentials into the request that it is given.
	head, err := outbound.Do(client, request.Clone(ctx))
	if err != nil && !refusesHead(err) {
		return "", err
	}
	if err == nil {
		head.Body.Close()
		if digest := head.Header.Get(digestHeader); c.digest.MatchString(digest) {
			return digest, nil
		}
	}
	request.Method = http.MethodGet
	response, err := outbound.Do(client, request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	return c.digestOf(response)
}

// refusesHead reports the answers that registries and proxies give to a method which they do not serve.
func refusesHead(err error) bool {
	statuses := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented}
	return slices.ContainsFunc(statuses, func(status int) bool { return errors.Is(err, outbound.Status(status)) })
}

// digestOf reads the answer to a GET of a manifest.
func (c *Client) digestOf(response *http.Response) (string, error) {
	if digest := response.Header.Get(digestHeader); c.digest.MatchString(digest) {
		return digest, nil
	}
	// The header is optional, but a proxy's login page must not pass for an image.
	if kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";"); !slices.Contains(strings.Split(manifestTypes, ","), kind) {
		return "", outbound.Permanent(errors.New("the answer is not a manifest"))
	}
	sum := sha256.New()
	size, err := io.Copy(sum, io.LimitReader(response.Body, maxManifestSize+1))
	if size > maxManifestSize {
		return "", outbound.Permanent(fmt.Errorf("the manifest is larger than %d MiB", maxManifestSize>>20))
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), err
}

// withoutBody drops what the library quotes of a server's answer, which may echo credentials.
func withoutBody(err error) error {
	if failure, ok := errors.AsType[*transport.Error](err); ok {
		return outbound.Status(failure.StatusCode)
	}
	if strings.Contains(err.Error(), "no token in bearer response") {
		return outbound.Permanent(errors.New("the token service's answer holds no token"))
	}
	return err
}
