package registry

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const dockerConfigField = ".dockerconfigjson"

// Credentials are the logins of one image secret. The zero value is anonymous.
type Credentials struct {
	// byPrefix is the Docker configuration's auths, in document order.
	byPrefix []prefixLogin
	fallback login
	// host, if set, is the only registry that gets a login.
	host string
}

type login struct{ user, password string }

type prefixLogin struct {
	prefix string
	login
}

// Format keeps the passwords out of whatever prints a value.
func (Credentials) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[registry credentials]") }

// ParseCredentials reads the fields of an image secret: .dockerconfigjson, or user and token, and optionally url.
// A secret of neither shape gives a warning, and anonymous access.
func ParseCredentials(fields map[string]string) (c Credentials, warning string, err error) {
	c.host, _, _ = strings.Cut(trimScheme(strings.TrimSpace(fields["url"])), "/")
	if fields["user"] != "" && fields["token"] != "" {
		c.fallback = login{fields["user"], fields["token"]}
	}
	config, ok := fields[dockerConfigField]
	if !ok && c.fallback == (login{}) {
		return Credentials{}, "the image secret has neither " + dockerConfigField + " nor user and token, so registries are asked anonymously", nil
	}
	if ok {
		c.byPrefix, err = parseDockerConfig(config)
		if err != nil {
			return Credentials{}, "", fmt.Errorf("%s: %w", dockerConfigField, err)
		}
	}
	return c, "", nil
}

// parseDockerConfig passes on no decoder's error, as those quote their input.
func parseDockerConfig(text string) ([]prefixLogin, error) {
	malformed := errors.New(`it must be JSON like {"auths": {"quay.io": {"auth": "..."}}}`)
	var config struct{ Auths json.RawMessage }
	if json.Unmarshal([]byte(text), &config) != nil {
		return nil, malformed
	}
	auths := json.NewDecoder(bytes.NewReader(config.Auths))
	if open, err := auths.Token(); err != nil || open != json.Delim('{') {
		return nil, malformed
	}
	var logins []prefixLogin
	for auths.More() {
		var entry struct{ Auth, Username, Password string }
		key, err := auths.Token()
		if err != nil || auths.Decode(&entry) != nil {
			return nil, malformed
		}
		if entry.Auth != "" {
			pair, err := base64.StdEncoding.DecodeString(entry.Auth)
			var found bool
			entry.Username, entry.Password, found = strings.Cut(string(pair), ":")
			if err != nil || !found {
				return nil, fmt.Errorf("the auth of %q must be user:password in base64", key)
			}
		}
		prefix := strings.TrimSuffix(trimScheme(fmt.Sprint(key)), "/")
		logins = append(logins, prefixLogin{prefix, login{entry.Username, entry.Password}})
	}
	return logins, nil
}

func trimScheme(s string) string {
	return strings.TrimPrefix(strings.TrimPrefix(s, "https://"), "http://")
}

// loginFor picks the login for a repository, written host/path.
func (c Credentials) loginFor(repository string) login {
	if host, _, _ := strings.Cut(repository, "/"); c.host != "" && !strings.EqualFold(host, c.host) {
		return login{}
	}
	for _, entry := range c.byPrefix {
		// Whole segments only: the login for quay.io is not for quay.io.example.com.
		if strings.HasPrefix(repository+"/", entry.prefix+"/") {
			return entry.login
		}
	}
	return c.fallback
}
