// Package outbound is the HTTP stack of every client: what is trusted, what may be sent in the clear,
// what is tried again and how much is read.
package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"
)

// Options set up a transport.
type Options struct {
	// UserAgent, if set, replaces that of each request.
	UserAgent string
	// Paired says that each address was set together with the secret that it gets. Only such an address
	// may be plain HTTP to another machine, since whoever wrote http:// there chose that for the secret.
	Paired bool
	// Tune changes the connections' settings before the first request. If it fails, every request does.
	Tune func(*http.Transport) error
}

// Paired is the transport of all paired addresses that need no settings of their own.
var Paired = NewTransport(Options{Paired: true})

type transport struct {
	Options
	connections func() (*http.Transport, error)
}

// NewTransport returns a transport with connections of its own.
func NewTransport(o Options) http.RoundTripper {
	return &transport{o, sync.OnceValues(func() (*http.Transport, error) {
		t := http.DefaultTransport.(*http.Transport).Clone()
		// Each caller bounds its requests in flight, and all of those keep their connections.
		t.MaxIdleConns, t.MaxIdleConnsPerHost = 0, math.MaxInt
		// All requests to a host share one HTTP/2 connection, so a dead one must be noticed.
		t.HTTP2 = &http.HTTP2Config{SendPingTimeout: 20 * time.Second}
		t.TLSClientConfig = &tls.Config{}
		if o.Tune == nil {
			return t, nil
		}
		return t, o.Tune(t)
	})}
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	redirected := r.Response != nil
	if !t.Paired || redirected || !IsWeb(r.URL) {
		if err := Confidential(r.URL); err != nil {
			return nil, err
		}
	}
	connections, err := t.connections()
	if err != nil {
		return nil, Permanent(err)
	}
	if t.UserAgent != "" {
		r = r.Clone(r.Context())
		r.Header.Set("User-Agent", t.UserAgent)
	}
	return connections.RoundTrip(r)
}

// Confidential returns an error unless a secret may go to a URL that is not paired with it.
func Confidential(u *url.URL) error {
	if u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Hostname()) {
		return nil
	}
	return Permanent(fmt.Errorf("%s://%s is refused: use https (plain http is for loopback hosts only)", u.Scheme, u.Host))
}

// IsWeb reports whether a URL is http or https, and has a host.
func IsWeb(u *url.URL) bool { return u.Host != "" && (u.Scheme == "https" || u.Scheme == "http") }

// IsLoopback reports whether a host, given without a port, is this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// TrustAnyone is a Tune that verifies no certificate.
func TrustAnyone(t *http.Transport) error {
	t.TLSClientConfig.InsecureSkipVerify = true
	return nil
}

// TrustCertFile returns a Tune that trusts the system's roots and those in SSL_CERT_FILE. getenv may be nil.
func TrustCertFile(getenv func(string) string) func(*http.Transport) error {
	return func(t *http.Transport) error {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		t.TLSClientConfig.RootCAs = roots
		if getenv == nil || getenv("SSL_CERT_FILE") == "" {
			return nil
		}
		file := getenv("SSL_CERT_FILE")
		pem, err := os.ReadFile(file)
		if err != nil {
			return fmt.Errorf("SSL_CERT_FILE: %w", err)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return fmt.Errorf("SSL_CERT_FILE: %s holds no certificate", file)
		}
		return nil
	}
}
