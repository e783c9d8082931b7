package datarepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"

	"drover/internal/client/outbound"
	"drover/internal/data/settings"
)

// Schemas are those that a tree needs for the tokens of its repository to be found.
var Schemas = []string{settings.GitHubOrgSchema, settings.GitLabSchema}

// Options name a repository on GitLab or GitHub.
type Options struct {
	// URL is the repository's page or its HTTPS clone address.
	URL string
	// GitHub is false for GitLab.
	GitHub bool
	// DataDir is the folder of the datafiles in the repository; "." is its top.
	DataDir string
	// Token is asked at the first request. It goes only to the API of URL's host.
	Token     func(context.Context) (string, error)
	Transport http.RoundTripper
}

// Remote returns the Repo that opens merge requests or pull requests. It contacts nothing yet.
func Remote(o Options) (Repo, error) {
	u, err := ParseURL(o.URL)
	if err != nil {
		return nil, err
	}
	o.DataDir = path.Clean(o.DataDir)
	if !fs.ValidPath(o.DataDir) {
		return nil, fmt.Errorf("the data folder %q is not a path inside the repository", o.DataDir)
	}
	if o.GitHub && strings.Count(u.Path, "/") != 2 {
		return nil, fmt.Errorf("%s is not of the form https://HOST/OWNER/REPOSITORY", u)
	}
	return newRemote(u, o), nil
}

// ParseURL checks a repository's address, and returns it without a final slash or ".git".
func ParseURL(address string) (*url.URL, error) {
	// The address stays out of these errors, as it may hold a password.
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, errors.New("the repository's address must look like https://git.example.com/group/project")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the repository's address must have no user, password, query or fragment")
	}
	name := strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
	u = &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: "/" + name}
	if !strings.Contains(name, "/") || !fs.ValidPath(name) {
		return nil, fmt.Errorf("%s names no repository: want a path such as /group/project", u)
	}
	return u, outbound.Confidential(u)
}
