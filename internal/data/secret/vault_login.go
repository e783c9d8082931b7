package secret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"drover/internal/lib/problem"
)

// The values of vault.authtype.
const (
	byToken      = "token"
	byAppRole    = "approle"
	byKubernetes = "kubernetes"
)

const (
	serviceAccountToken = "/var/run/secrets/kubernetes.io/serviceaccount/token"
	// loginPause keeps one pass from repeating a wrong login, for which Vault locks the role out.
	loginPause = 30 * time.Second
)

func (v *Vault) method() string {
	switch c := v.config; {
	case c.AuthType != "":
		return c.AuthType
	case c.RoleID != "" || c.SecretID != "":
		return byAppRole
	case c.KubeRole != "":
		return byKubernetes
	}
	return byToken
}

// session returns a token, by a new login if the last one is near its end or is the rejected one.
func (v *Vault) session(ctx context.Context, rejected string) (string, error) {
	if _, err := v.client(); err != nil {
		return "", err
	}
	if v.method() == byToken {
		if v.config.Token == "" {
			return "", errors.New("no Vault login: set vault.token, vault.role_id and vault.secret_id, or vault.kube_auth_role")
		}
		return strings.TrimSpace(v.config.Token), nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	now := v.now()
	if v.token != "" && v.token != rejected && (v.renewAt.IsZero() || now.Before(v.renewAt)) {
		return v.token, nil
	}
	if now.Before(v.nextTime) {
		return "", v.refusal
	}
	token, lifetime, err := v.login(ctx)
	if err != nil {
		// Not wrapped: a caller must not take the login's status for that of its own request.
		failure := fmt.Errorf("log in to Vault by %s: %s", v.method(), err.Error())
		if isRefusal(err) {
			v.refusal, v.nextTime = failure, now.Add(loginPause)
		}
		return "", failure
	}
	v.token, v.renewAt = token, time.Time{}
	if lifetime > 0 {
		v.renewAt = now.Add(lifetime - lifetime/10)
	}
	return token, nil
}

func (v *Vault) login(ctx context.Context) (token string, lifetime time.Duration, err error) {
	r, err := v.loginRequest()
	if err != nil {
		return "", 0, err
	}
	var reply struct {
		Auth struct {
			Token   string `json:"client_token"`
			Seconds int64  `json:"lease_duration"`
		} `json:"auth"`
	}
	if err := v.send(ctx, r, &reply); err != nil {
		return "", 0, err
	}
	if reply.Auth.Token == "" {
		return "", 0, errors.New("the answer holds no token")
	}
	return reply.Auth.Token, time.Duration(reply.Auth.Seconds) * time.Second, nil
}

func (v *Vault) loginRequest() (request, error) {
	c := v.config
	switch method := v.method(); method {
	case byAppRole:
		if c.RoleID == "" {
			return request{}, errors.New("vault.role_id is not set")
		}
		return request{path: "auth/approle/login", body: map[string]string{"role_id": c.RoleID, "secret_id": c.SecretID}}, nil
	case byKubernetes:
		if c.KubeRole == "" {
			return request{}, errors.New("vault.kube_auth_role is not set")
		}
		// Read at each login, since the kubelet rotates it.
		jwt, err := readFile(cmp.Or(c.KubeTokenPath, serviceAccountToken))
		mount := cmp.Or(strings.Trim(c.KubeMount, "/"), byKubernetes)
		return request{path: "auth/" + mount + "/login", body: map[string]string{"role": c.KubeRole, "jwt": jwt}}, err
	default:
		return request{}, fmt.Errorf("no such vault.authtype%s", problem.Hint(method, []string{byToken, byAppRole, byKubernetes}))
	}
}
