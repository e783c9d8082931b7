package saas

import (
	"net/url"
	"strings"

	"drover/internal/problem"
	"drover/internal/secret"
	"drover/internal/yaml11"
)

const gitHubHost = "github.com"

// GitToken is a token and the only host that may be sent it.
type GitToken struct {
	// Host is in lower case, with its port if it has one.
	Host string
	// GitHub is false for GitLab.
	GitHub bool
	Secret secret.Ref
}

// GitToken returns the token with which a file reads a repository, if there is one.
// The file's own is a GitHub token: it goes only to github.com or the default org's host.
func (s *Set) GitToken(f *File, repository string) (GitToken, bool) {
	token := GitToken{Host: hostOf(repository)}
	token.GitHub = token.Host == gitHubHost
	found := false
	for _, known := range s.GitTokens {
		if known.Host == token.Host {
			token, found = known, true
			break
		}
	}
	if own := f.Authentication.Code; own != nil && token.GitHub {
		token.Secret, found = own.Ref(), true
	}
	return token, found
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Host)
}

func (l *loader) gitTokens(schema string) (tokens []GitToken, problems problem.List) {
	gitHub := schema == gitHubOrgSchema
	for _, doc := range l.tree.Docs(schema) {
		if isDefault, _ := doc.Root.Get("default").Value().(bool); gitHub && !isDefault {
			continue
		}
		var spec struct {
			URL   yaml11.Located[string] `yaml:"url,required"`
			Token secret.Ref             `yaml:"token,required"`
		}
		found := l.tree.Decode(doc, &spec)
		host := hostOf(spec.URL.Value)
		switch {
		case found.Failed():
			problems = append(problems, found...)
		case host == "":
			problems = append(problems, problem.New(spec.URL.Pos, "", "url: needs a scheme and a host, such as https://git.example.com"))
		case gitHub && len(tokens) > 0:
			problems = append(problems, problem.New(spec.URL.Pos, "", "default: another GitHub org is the default already"))
		default:
			tokens = append(tokens, GitToken{Host: host, GitHub: gitHub, Secret: spec.Token})
		}
	}
	return tokens, problems
}
