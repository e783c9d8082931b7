package registry

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

const dockerConfigField = ".dockerconfigjson"

// Credentials are the logins of one image secret. The zero value is anonymous.
type Credentials struct {
	// byPrefix is the Docker configuration's auths, the narrowest first.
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
	c.host, _, _ = strings.Cut(prefixOf(fields["url"]), "/")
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
		// Docker leaves an empty entry where a credential helper holds the login.
		if found := (login{entry.Username, entry.Password}); found != (login{}) {
			logins = append(logins, prefixLogin{prefixOf(fmt.Sprint(key)), found})
		}
	}
	slices.SortStableFunc(logins, func(a, b prefixLogin) int { return len(b.prefix) - len(a.prefix) })
	return logins, nil
}

// prefixOf returns the repositories that a key of auths stands for, as host or host/path.
func prefixOf(key string) string {
	key = strings.TrimSpace(key)
	address := strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://")
	host, path, _ := strings.Cut(strings.TrimRight(address, "/"), "/")
	// docker login writes the URL of the API, such as https://index.docker.io/v1/.
	if version, rest, _ := strings.Cut(path, "/"); (version == "v1" || version == "v2") && (address != key || rest == "") {
		path = rest
	}
	return strings.TrimSuffix(canonicalHost(host)+"/"+path, "/")
}

// canonicalHost gives all spellings of one registry the same name.
func canonicalHost(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	if host == "docker.io" || host == "registry-1.docker.io" {
		return name.DefaultRegistry
	}
	return host
}

// loginFor picks the narrowest login for a repository.
func (c Credentials) loginFor(repository name.Repository) login {
	host := canonicalHost(repository.RegistryStr())
	if c.host != "" && host != c.host {
		return login{}
	}
	for _, entry := range c.byPrefix {
		// Whole segments only: the login for quay.io is not for quay.io.example.com.
		if strings.HasPrefix(host+"/"+repository.RepositoryStr()+"/", entry.prefix+"/") {
			return entry.login
		}
	}
	return c.fallback
}
