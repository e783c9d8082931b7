package secret

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/data/config"
)

const vaultTimeout = 30 * time.Second

// Vault is a session with a Vault server. It logs in at the first read, and is safe for concurrent use.
type Vault struct {
	config config.Vault
	now    func() time.Time
	// client is made at first use, so that a run which reads no secret needs no valid settings.
	client func() (*http.Client, error)

	mu       sync.Mutex
	token    string
	renewAt  time.Time // zero if the token does not expire
	refusal  error     // of the last login
	nextTime time.Time // when a refused login may be tried again
}

// NewVault contacts nothing. Mistakes in the settings are reported by reads.
func NewVault(c config.Vault, now func() time.Time) *Vault {
	return &Vault{config: c, now: now, client: sync.OnceValues(func() (*http.Client, error) { return newClient(c) })}
}

func newClient(c config.Vault) (*http.Client, error) {
	if u, err := url.Parse(c.Server); err != nil || !outbound.IsWeb(u) || u.User != nil {
		return nil, errors.New("the settings say vault: true, so vault.server in the config, or VAULT_SERVER, needs an address such as https://vault.example")
	}
	if c.CACert == "" {
		return outbound.NewClient(outbound.Paired, vaultTimeout), nil
	}
	pem, err := readFile(c.CACert)
	if err != nil {
		return nil, fmt.Errorf("read Vault's CA: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(pem)) {
		return nil, fmt.Errorf("read Vault's CA: %s holds no PEM certificate", c.CACert)
	}
	return outbound.NewClient(outbound.NewTransport(outbound.Options{Paired: true, Tune: func(t *http.Transport) error {
		t.TLSClientConfig.RootCAs = roots
		return nil
	}}), vaultTimeout), nil
}

// statusError is an answer other than 2xx.
type statusError struct {
	status int
	reason string
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("Vault answered %d %s: %s", e.status, http.StatusText(e.status), e.reason), ": ")
}

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == status
}

// isRefusal tells a definite no from an outage.
func isRefusal(err error) bool {
	return hasStatus(err, http.StatusBadRequest) || hasStatus(err, http.StatusForbidden) ||
		hasStatus(err, http.StatusNotFound) || hasStatus(err, http.StatusMethodNotAllowed)
}

// get reads a path, and logs in again once if Vault no longer knows the token.
func (v *Vault) get(ctx context.Context, path string, query url.Values, reply any) error {
	token, err := v.session(ctx, "")
	if err != nil {
		return err
	}
	err = v.sendPatiently(ctx, request{path: path, query: query, token: token}, reply)
	if !hasStatus(err, http.StatusForbidden) || v.method() == byToken {
		return err
	}
	// A policy's denial is a 403 too, and is not worth one of a secret id's uses.
	if v.send(ctx, request{path: "auth/token/lookup-self", token: token}, &struct{}{}) == nil {
		return err
	}
	token, err = v.session(ctx, token)
	if err != nil {
		return err
	}
	return v.sendPatiently(ctx, request{path: path, query: query, token: token}, reply)
}

// sendPatiently repeats a read that Vault asks to have repeated: a replica answers 412 until it knows a new token.
func (v *Vault) sendPatiently(ctx context.Context, r request, reply any) error {
	return outbound.Quick.Do(ctx, func() error {
		err := v.send(ctx, r, reply)
		if hasStatus(err, http.StatusPreconditionFailed) || hasStatus(err, http.StatusTooManyRequests) {
			return outbound.Passing(err, 0)
		}
		return outbound.Permanent(err)
	})
}

// request is a GET, or a POST if it has a body.
type request struct {
	path  string
	query url.Values
	token string
	body  map[string]string
}

func (v *Vault) send(ctx context.Context, r request, reply any) error {
	client, err := v.client()
	if err != nil {
		return err
	}
	target := url.URL{Path: "/v1/" + r.path, RawQuery: r.query.Encode()}
	call := outbound.Request{
		Method: http.MethodGet, URL: strings.TrimRight(v.config.Server, "/") + target.String(),
		Header: map[string]string{"X-Vault-Token": r.token, "X-Vault-Namespace": v.config.Namespace},
	}
	if r.body != nil {
		call.Method = http.MethodPost
		call.Body, _ = json.Marshal(r.body) // A map of strings cannot fail.
	}
	body, err := call.Read(ctx, client, maxSize)
	status, refusal := outbound.Refusal(err)
	switch {
	case status != 0:
		return &statusError{status, r.reason(refusal)}
	case err != nil:
		return fmt.Errorf("%s %s: %w", call.Method, call.URL, err)
	case json.Unmarshal(body, reply) != nil:
		return errors.New("the answer is not Vault's JSON: check vault.server")
	}
	return nil
}

// reason returns Vault's own words on one line, less any credential that they repeat.
func (r request) reason(body []byte) string {
	var reply struct {
		Errors []string `json:"errors"`
	}
	_ = json.Unmarshal(body, &reply) // It may be a proxy's page.
	return outbound.Quote(strings.Join(reply.Errors, "; "), r.token, r.body["secret_id"], r.body["role_id"], r.body["jwt"])
}
