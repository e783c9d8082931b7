package service

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"

	"drover/internal/app/identity"
	"drover/internal/app/workspace"
	"drover/internal/client/outbound"
	"drover/internal/lib/problem"
)

// DashboardConfig says where the pages and the API are served, and to whom.
type DashboardConfig struct {
	Address, TokenFile string
	// Open lets other machines read without a token.
	Open bool

	UsersFile string
	// OIDC's secret comes from OIDCSecretFile, or the environment.
	OIDC           identity.OIDCConfig
	OIDCSecretFile string
	PublicURL      string
	// TLSCert and TLSKey are files.
	TLSCert, TLSKey string
}

// Check refuses flags that do not go together.
func (c DashboardConfig) Check() error {
	switch {
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return problem.Usagef("--tls-cert and --tls-key go together")
	case (c.OIDC.Issuer == "") != (c.OIDC.ClientID == ""):
		return problem.Usagef("--oidc-issuer and --oidc-client-id go together")
	case c.OIDC.Issuer != "" && c.UsersFile == "":
		return problem.Usagef("--oidc-issuer needs --users, which says who may do what")
	}
	if u, err := url.Parse(c.OIDC.Issuer); c.OIDC.Issuer != "" && (err != nil || !outbound.IsWeb(u) || outbound.Confidential(u) != nil) {
		return problem.Usagef("--oidc-issuer needs an address that starts with https://")
	}
	if u, err := url.Parse(c.PublicURL); c.PublicURL != "" && (err != nil || !outbound.IsWeb(u) || strings.Trim(u.Path, "/") != "") {
		return problem.Usagef("--public-url needs an address without a path, such as https://drover.example.com")
	}
	return nil
}

// Listen takes the address. The caller must close the listener.
func (c DashboardConfig) Listen(ctx context.Context, host workspace.Host, log *slog.Logger) (net.Listener, *identity.Gate, error) {
	gate, err := c.gate(host, log)
	if err != nil {
		return nil, nil, err
	}
	if c.TLSCert != "" {
		if _, err := c.certificate(nil); err != nil {
			return nil, nil, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Address)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	tcp, ok := listener.Addr().(*net.TCPAddr)
	gate.Loopback = ok && tcp.IP.IsLoopback()
	if c.TLSCert != "" {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: c.certificate, MinVersion: tls.VersionTLS12})
	}
	return listener, gate, nil
}

// certificate reads the files for each connection, so that a renewal needs no restart.
func (c DashboardConfig) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert %s with --tls-key %s: %w", c.TLSCert, c.TLSKey, err)
	}
	return &pair, nil
}

func (c DashboardConfig) gate(host workspace.Host, log *slog.Logger) (gate *identity.Gate, err error) {
	gate = &identity.Gate{Open: c.Open, PublicURL: c.PublicURL, Now: host.Now}
	gate.ReadToken, err = secretOf("--dashboard-token-file", c.TokenFile, host.Getenv("DROVER_DASHBOARD_TOKEN"))
	if err != nil || c.UsersFile == "" {
		return gate, err
	}
	users, problems := identity.OpenUsers(c.UsersFile, log)
	if problems.Failed() && (users == nil || len(users.Users()) == 0) {
		return nil, fmt.Errorf("--users: %s", problems.Summary())
	}
	for _, p := range problems {
		log.Error("the users file has a mistake, which permits nothing", "error", p.Error())
	}
	gate.Users = users
	if c.OIDC.Issuer == "" {
		if users.Users().NeedOIDC() {
			log.Warn("the users file has entries without a token, which count only with --oidc-issuer", "file", c.UsersFile)
		}
		return gate, nil
	}

	c.OIDC.ClientSecret, err = secretOf("--oidc-client-secret-file", c.OIDCSecretFile, host.Getenv("DROVER_OIDC_CLIENT_SECRET"))
	transport := outbound.NewTransport(outbound.Options{UserAgent: host.UserAgent(), Tune: outbound.TrustCertFile(host.Getenv)})
	gate.OIDC = identity.NewOIDC(c.OIDC, transport, host.Now)
	return gate, err
}

// secretOf returns what the file of a flag holds or, where there is none, the variable's value.
func secretOf(flag, file, value string) (string, error) {
	if file == "" {
		return strings.TrimSpace(value), nil
	}
	secret, err := workspace.ReadSecretFile(file)
	secret = strings.TrimSpace(secret)
	if err == nil && secret == "" {
		err = errors.New("the file is empty")
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	return secret, nil
}
