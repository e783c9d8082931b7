package ocm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"drover/internal/client/oauth"
	"drover/internal/client/outbound"
)

const (
	maxLoginBytes = 1 << 20

	renewLogin = "run `ocm login` again"
	renewToken = "set OCM_TOKEN to a fresh token, or unset it and run `ocm login`"
)

// ErrNoLogin means that neither OCM_TOKEN nor the file of `ocm login` holds credentials.
var ErrNoLogin = errors.New("not logged in to OCM: run `ocm login` or set OCM_TOKEN")

// Login is a user's own access to OCM. Env is production, staging or integration for Red Hat's
// gateways, and the URL's host for any other.
type Login struct {
	URL, Env    string
	Credentials oauth.Credentials
}

type loginFile struct {
	URL          string   `json:"url"`
	TokenURL     string   `json:"token_url"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret"`
	AccessToken  string   `json:"access_token"`
	RefreshToken string   `json:"refresh_token"`
	Scopes       []string `json:"scopes"`
	Insecure     bool     `json:"insecure"`
}

// LoadLogin reads the login from OCM_TOKEN or else from the file of `ocm login`, which it never
// writes. The file's addresses and `insecure` hold in both cases, and OCM_URL overrides its URL.
// Its client id serves only a token that names no client of its own.
func LoadLogin(getenv func(string) string) (Login, error) {
	file, err := readLoginFile(loginPath(getenv))
	if err != nil {
		return Login{}, err
	}
	creds := oauth.Credentials{TokenURL: file.TokenURL, ClientID: file.ClientID, Insecure: file.Insecure, Remedy: renewToken}
	switch token := strings.TrimSpace(getenv("OCM_TOKEN")); {
	case oauth.IsRefreshToken(token):
		creds.RefreshToken = token
	case token != "":
		creds.AccessToken = token
	case getenv("OCM_KEYRING") != "":
		return Login{}, fmt.Errorf("%w (OCM_KEYRING is set, and drover cannot read the keyring: try OCM_TOKEN=$(ocm token --refresh), with OCM_URL unless it is production)", ErrNoLogin)
	case file.AccessToken == "" && file.RefreshToken == "" && (file.ClientID == "" || file.ClientSecret == ""):
		return Login{}, ErrNoLogin
	default:
		creds.ClientSecret, creds.AccessToken, creds.RefreshToken = file.ClientSecret, file.AccessToken, file.RefreshToken
		creds.Scope = strings.Join(file.Scopes, " ")
		creds.Remedy = renewLogin
	}
	address, env, err := gateway(cmp.Or(getenv("OCM_URL"), file.URL, "production"))
	if err != nil {
		return Login{}, err
	}
	return Login{URL: address, Env: env, Credentials: creds}, nil
}

// loginPath returns where the ocm CLI keeps its file, or "" if it keeps none.
func loginPath(getenv func(string) string) string {
	if getenv("OCM_KEYRING") != "" {
		return ""
	}
	if path := getenv("OCM_CONFIG"); path != "" {
		return path
	}
	home, configDir := getenv("HOME"), getenv("XDG_CONFIG_HOME")
	if home != "" {
		legacy := filepath.Join(home, ".ocm.json")
		if _, err := os.Stat(legacy); err == nil {
			return legacy
		}
		configDir = cmp.Or(configDir, filepath.Join(home, ".config"))
		if runtime.GOOS == "darwin" {
			configDir = filepath.Join(home, "Library", "Application Support")
		}
	}
	if configDir == "" {
		return ""
	}
	return filepath.Join(configDir, "ocm", "ocm.json")
}

func readLoginFile(path string) (loginFile, error) {
	var file loginFile
	f, err := os.Open(path) // An empty path does not exist either.
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, fmt.Errorf("read the OCM login: %w", err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxLoginBytes+1))
	if err != nil {
		return file, fmt.Errorf("read the OCM login: %w", err)
	}
	if len(data) > maxLoginBytes {
		return file, fmt.Errorf("read the OCM login: %s is larger than %d MiB", path, maxLoginBytes>>20)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return file, nil
	}
	if err := json.Unmarshal(data, &file); err != nil {
		// The decoder's own message may quote a piece of a secret.
		line := 1 + bytes.Count(data[:errorOffset(err)], []byte("\n"))
		return file, fmt.Errorf("%s:%d: not the JSON that `ocm login` writes; %s", path, line, renewLogin)
	}
	return file, nil
}

func errorOffset(err error) int64 {
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return e.Offset
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return e.Offset
	}
	return 0
}

// gateway resolves a URL or one of the ocm CLI's aliases.
func gateway(name string) (address, env string, err error) {
	name = strings.TrimRight(name, "/")
	for address, aliases := range map[string][]string{
		"https://api.openshift.com":             {"production", "prod", "prd"},
		"https://api.stage.openshift.com":       {"staging", "stage", "stg"},
		"https://api.integration.openshift.com": {"integration", "int"},
	} {
		if name == address || slices.Contains(aliases, name) {
			return address, aliases[0], nil
		}
	}
	u, err := url.Parse(name)
	if err != nil || !outbound.IsWeb(u) || u.User != nil {
		return "", "", errors.New("OCM_URL, or url in the file of `ocm login`, must be production, staging, integration or an http(s) URL without a user")
	}
	return name, u.Host, nil
}
