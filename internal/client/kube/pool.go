package kube

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"drover/internal/client/outbound"
)

const (
	serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"
	requestTimeout    = time.Minute
	connectTimeout    = 10 * time.Second
	maxReply          = 256 << 20
)

// Pool makes clients that share connections, parsed kubeconfigs and the answers of credential plugins. A rotated
// token is used as soon as its file or the secret store gives it. Its fields may be set before it makes the first
// client. It is safe for concurrent use.
type Pool struct {
	// Now is the clock that ClockSkew compares, and Transport, if set, carries all requests in place of the network.
	Now       func() time.Time
	Transport http.RoundTripper
	// Retry says how a failed read is repeated.
	Retry outbound.Policy
	// PluginTimeout is how long a credential plugin may run.
	PluginTimeout time.Duration
	// ServiceAccountDir is where a pod has its token and its cluster's CA.
	ServiceAccountDir string

	userAgent          string
	getenv             func(string) string
	verified, insecure http.RoundTripper
	systemRoots        func() (*x509.CertPool, error)
	kubeconfigs        recent[string, *parsed]
	connections        recent[digest, func() (connections, error)]
	plugins            recent[digest, *plugin]
}

// NewPool returns a pool that trusts the system's roots, SSL_CERT_FILE and, in a pod, the CA of its own cluster.
// A kubeconfig's own certificate authority takes the place of all three.
func NewPool(userAgent string, getenv func(string) string) *Pool {
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	p := &Pool{Now: time.Now, Retry: outbound.Quick, PluginTimeout: 10 * time.Second, ServiceAccountDir: serviceAccountDir, userAgent: userAgent, getenv: getenv}
	p.systemRoots = sync.OnceValues(func() (*x509.CertPool, error) {
		t := &http.Transport{TLSClientConfig: &tls.Config{}}
		err := outbound.TrustCertFile(getenv)(t)
		ownCA, _ := os.ReadFile(filepath.Join(p.ServiceAccountDir, "ca.crt")) // Outside a pod there is none.
		t.TLSClientConfig.RootCAs.AppendCertsFromPEM(ownCA)
		return t.TLSClientConfig.RootCAs, err
	})
	p.insecure = newTransport(outbound.TrustAnyone)
	p.verified = newTransport(func(t *http.Transport) (err error) {
		t.TLSClientConfig.RootCAs, err = p.systemRoots()
		return err
	})
	return p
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
	return p.client(c.Cluster, &rest.Config{Host: c.URL, BearerToken: c.Token}, p.orSimulated(transport), func() string { return c.Token })
}

func (p *Pool) orSimulated(network http.RoundTripper) http.RoundTripper {
	if p.Transport != nil {
		return bounded{p.Transport}
	}
	return network
}

func (p *Pool) client(cluster string, config *rest.Config, transport http.RoundTripper, secret func() string) (*Client, error) {
	clock := &clockWatch{next: transport, now: p.Now}
	config.UserAgent, config.Transport, config.Timeout, config.WarningHandler = p.userAgent, clock, requestTimeout, rest.NoWarnings{}
	// A negative rate leaves limiting to the server's own priority and fairness.
	config.QPS = -1
	signed, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	web := outbound.NewClient(signed, requestTimeout)
	api, err := dynamic.NewForConfigAndClient(config, web)
	if err != nil {
		return nil, err
	}
	return &Client{cluster: cluster, api: api, web: web, host: config.Host, clock: clock, secret: secret, retry: p.Retry}, nil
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
