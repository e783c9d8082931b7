package kube

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	api "k8s.io/client-go/tools/clientcmd/api/v1"

	"drover/internal/client/outbound"
)

// credential is a token, a client certificate with its key in PEM, both or neither.
type credential struct{ token, certificate, key string }

// ClientOf returns the client of a context or, given none, of the current one. It makes no request and runs no program.
// It reads the files that the context names, so a client is for one pass.
func (p *Pool) ClientOf(cluster string, k *Kubeconfig, contextName string) (*Client, error) {
	c, err := k.Context(contextName)
	if err != nil {
		return nil, err
	}
	l, err := p.loginOf(k, c)
	if err != nil {
		return nil, fmt.Errorf("%s: context %q: %w", k.source, c.Name, err)
	}
	config := &rest.Config{Host: l.route.server.String(), Impersonate: rest.ImpersonationConfig{
		UserName: c.user.Impersonate, UID: c.user.ImpersonateUID, Groups: c.user.ImpersonateGroups, Extra: c.user.ImpersonateUserExtra,
	}}
	if l.fixed.token == "" {
		config.Username, config.Password = c.user.Username, c.user.Password
	}
	return p.client(cluster, config, l, func() string { return cmp.Or(l.lastToken(), config.Password) })
}

// login signs the requests of one context, and sends them over the connections that go with its credential.
type login struct {
	pool  *Pool
	route route
	fixed credential
	// plugin, if there is one, gives the credential.
	plugin *plugin
	sent   atomic.Pointer[string]
}

func (p *Pool) loginOf(k *Kubeconfig, c Context) (l *login, err error) {
	l = &login{pool: p}
	l.route, err = k.routeOf(c.cluster)
	if err == nil && p.Transport == nil {
		err = l.route.confidential()
	}
	if err != nil {
		return nil, err
	}
	l.fixed, err = k.credentialOf(c.user)
	if err != nil {
		return nil, err
	}
	// As in kubectl, a credential that is written out goes before a plugin.
	if c.user.Exec != nil && l.fixed == (credential{}) && c.user.Username == "" {
		l.plugin, err = p.pluginOf(k, c, l.route)
		return l, err
	}
	_, err = l.connections(l.fixed)
	return l, err
}

func (k *Kubeconfig) credentialOf(user *api.AuthInfo) (credential, error) {
	certificate, certificateErr := k.dataOrFile(user.ClientCertificateData, "client-certificate", user.ClientCertificate)
	key, keyErr := k.dataOrFile(user.ClientKeyData, "client-key", user.ClientKey)
	fromFile, tokenErr := k.dataOrFile(nil, "tokenFile", user.TokenFile)
	token := cmp.Or(strings.TrimSpace(fromFile), strings.TrimSpace(user.Token))
	if tokenErr == nil && user.TokenFile != "" && token == "" {
		tokenErr = errors.New("the file that tokenFile names is empty")
	}
	return credential{token, certificate, key}, cmp.Or(certificateErr, keyErr, tokenErr)
}

// connections returns those that show a credential's certificate, if the credential can be used.
func (l *login) connections(c credential) (http.RoundTripper, error) {
	if strings.ContainsFunc(c.token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the token holds a line break or another character that no token has")
	}
	found, err := l.pool.connectionsOf(l.route, c)
	if err != nil {
		return nil, err
	}
	return l.pool.orSimulated(found), found.checkDates(time.Now())
}

func (l *login) RoundTrip(req *http.Request) (*http.Response, error) {
	c, err := l.fixed, error(nil)
	if l.plugin != nil {
		c, err = l.plugin.credential(req.Context())
	}
	if err != nil {
		return nil, notSent(req, err)
	}
	next, err := l.connections(c)
	if err != nil {
		return nil, notSent(req, err)
	}
	if c.token != "" {
		l.sent.Store(&c.token)
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	resp, err := next.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusUnauthorized && l.plugin != nil {
		l.plugin.refused(c)
	}
	return resp, err
}

func (l *login) lastToken() string {
	if token := l.sent.Load(); token != nil {
		return *token
	}
	return ""
}

// loginFailure is the error of a request that was never sent.
type loginFailure struct{ error }

func (f loginFailure) Unwrap() error { return f.error }

func notSent(req *http.Request, cause error) error {
	if req.Body != nil {
		req.Body.Close()
	}
	return outbound.Permanent(loginFailure{cause})
}
