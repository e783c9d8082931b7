package kube

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	api "k8s.io/client-go/tools/clientcmd/api/v1"

	"drover/internal/client/outbound"
)

// keepIdle is longer than the usual time between passes, so that a pass needs no handshakes.
const keepIdle = 15 * time.Minute

// route is how a kubeconfig's server is reached and trusted.
type route struct {
	server, proxy *url.URL
	// authority is PEM. Without it, the system's roots are trusted.
	authority  string
	serverName string
	insecure   bool
}

// routeOf quotes no URL in an error, since it may hold a password.
func (k *Kubeconfig) routeOf(c *api.Cluster) (r route, err error) {
	r = route{serverName: c.TLSServerName, insecure: c.InsecureSkipTLSVerify}
	server := strings.TrimSpace(c.Server)
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	r.server, err = url.Parse(server)
	if err != nil || !outbound.IsWeb(r.server) || r.server.User != nil || r.server.RawQuery != "" || r.server.Fragment != "" {
		return r, errors.New("server must be an https URL without a user name or a query")
	}
	if c.ProxyURL != "" {
		r.proxy, err = url.Parse(c.ProxyURL)
		if err != nil || r.proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, r.proxy.Scheme) {
			return r, errors.New("proxy-url must be an http, https or socks5 URL")
		}
	}
	r.authority, err = k.dataOrFile(c.CertificateAuthorityData, "certificate-authority", c.CertificateAuthority)
	if r.insecure && r.authority != "" {
		return r, errors.New("it has both a certificate authority and insecure-skip-tls-verify; remove one")
	}
	return r, err
}

// confidential returns an error if a token would leave this machine in the clear.
func (r route) confidential() error {
	if r.server.Scheme == "http" && r.proxy != nil && !outbound.IsLoopback(r.proxy.Hostname()) {
		return errors.New("plain http through a proxy on another machine is refused: use https")
	}
	return outbound.Confidential(r.server)
}

// connections are those of all contexts that trust the same and show the same client certificate.
type connections struct {
	http.RoundTripper
	// certificate is the client's, or nil.
	certificate *x509.Certificate
}

func (p *Pool) connectionsOf(r route, c credential) (connections, error) {
	var proxy string
	if r.proxy != nil {
		proxy = r.proxy.String()
	}
	key := digestOf(proxy, r.authority, r.serverName, strconv.FormatBool(r.insecure), c.certificate, c.key)
	return p.connections.get(key, p.Now(), func() func() (connections, error) {
		return sync.OnceValues(func() (connections, error) { return p.newConnections(r, c) })
	})()
}

func (p *Pool) newConnections(r route, c credential) (made connections, err error) {
	settings := &tls.Config{ServerName: r.serverName, InsecureSkipVerify: r.insecure}
	switch {
	case r.authority != "":
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM([]byte(r.authority)) {
			return made, errors.New("its certificate authority holds no PEM certificate")
		}
	case !r.insecure:
		settings.RootCAs, err = p.systemRoots()
		if err != nil {
			return made, err
		}
	}
	if c.certificate != "" || c.key != "" {
		pair, err := tls.X509KeyPair([]byte(c.certificate), []byte(c.key))
		if err != nil {
			return made, errors.New("its client certificate and key are not a matching pair in PEM")
		}
		made.certificate = pair.Leaf
		// As kubectl does, show it whichever authorities the server names.
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	made.RoundTripper = newTransport(func(t *http.Transport) error {
		t.TLSClientConfig, t.IdleConnTimeout = settings, keepIdle
		if r.proxy != nil {
			t.Proxy = http.ProxyURL(r.proxy)
		}
		return nil
	})
	return made, nil
}

// checkDates says what a server would not: to a certificate that has expired, it answers a bare 401.
func (c connections) checkDates(now time.Time) error {
	if c.certificate != nil && now.After(c.certificate.NotAfter) {
		return fmt.Errorf("the client certificate expired at %s", c.certificate.NotAfter.UTC().Format(time.RFC3339))
	}
	return nil
}

type digest [sha256.Size]byte

func digestOf(parts ...string) digest {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return digest(hash.Sum(nil))
}
