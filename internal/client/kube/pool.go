package kube

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"drover/internal/client/outbound"
)

const (
	serviceAccountCA = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"
	requestTimeout   = time.Minute
	connectTimeout   = 10 * time.Second
	maxReply         = 256 << 20
)

// Pool makes clients that share connections. It keeps no token, so a rotated one is used as soon as
// the secret store gives it. It is safe for concurrent use.
type Pool struct {
	// Now is the clock that ClockSkew compares, and Transport, if set, carries all requests in place
	// of the network. A simulation sets both before it makes the first client.
	Now       func() time.Time
	Transport http.RoundTripper

	userAgent          string
	verified, insecure http.RoundTripper
}

// NewPool returns a pool that trusts the system's roots, SSL_CERT_FILE and, in a pod, the CA of its own cluster.
func NewPool(userAgent string, getenv func(string) string) *Pool {
	trustOwnCluster := func(t *http.Transport) error {
		err := outbound.TrustCertFile(getenv)(t)
		ownCA, _ := os.ReadFile(serviceAccountCA) // Outside a pod there is none.
		t.TLSClientConfig.RootCAs.AppendCertsFromPEM(ownCA)
		return err
	}
	return &Pool{Now: time.Now, userAgent: userAgent, verified: newTransport(trustOwnCluster), insecure: newTransport(outbound.TrustAnyone)}
}

// Credentials are one identity on one cluster.
type Credentials struct {
	// Cluster is the name that errors give.
	Cluster, URL, Token string
	// Insecure leaves the server's certificate unverified.
	Insecure bool
}

// Client returns a client. It makes no request.
func (p *Pool) Client(c Credentials) (*Client, error) {
	transport := p.verified
	if c.Insecure {
		transport = p.insecure
	}
	return p.client(c, transport)
}

func (p *Pool) client(c Credentials, transport http.RoundTripper) (*Client, error) {
	clock := &clockWatch{next: transport, now: p.Now}
	if p.Transport != nil {
		clock.next = bounded{p.Transport}
	}
	config := &rest.Config{
		Host: c.URL, BearerToken: c.Token, UserAgent: p.userAgent, Transport: clock,
		// A negative rate leaves limiting to the server's own priority and fairness.
		QPS: -1, Timeout: requestTimeout, WarningHandler: rest.NoWarnings{},
	}
	signed, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	web := outbound.NewClient(signed, requestTimeout)
	api, err := dynamic.NewForConfigAndClient(config, web)
	if err != nil {
		return nil, err
	}
	return &Client{cluster: c.Cluster, api: api, web: web, host: c.URL, clock: clock}, nil
}

func newTransport(trust func(*http.Transport) error) http.RoundTripper {
	return bounded{outbound.NewTransport(outbound.Options{Tune: func(t *http.Transport) error {
		t.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
		// Over HTTP/2, net/http sends a request again after a PROTOCOL_ERROR, though a create may have landed.
		t.ForceAttemptHTTP2 = false
		return trust(t)
	}})}
}

// bounded limits the size of a reply.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := b.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	// client-go would send it again, and a create that failed so may have landed.
	if req.Method == http.MethodPost && resp.StatusCode >= http.StatusInternalServerError {
		resp.Header.Del("Retry-After")
	}
	resp.Body = boundedBody{http.MaxBytesReader(nil, resp.Body, maxReply)}
	return resp, nil
}

// boundedBody names the limit, where net/http would speak of a request that is too large.
type boundedBody struct{ io.ReadCloser }

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if excess, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return n, outbound.TooLarge(excess.Limit)
	}
	return n, err
}
