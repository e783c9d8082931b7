package settings

import (
	"net/url"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// The schemas that GitTokens needs in a tree.
const (
	GitHubOrgSchema = "/dependencies/github-org-1.yml"
	GitLabSchema    = "/dependencies/gitlab-instance-1.yml"
)

// GitHubHost is the host of the public GitHub.
const GitHubHost = "github.com"

// GitToken is a token and the only host that may be sent it.
type GitToken struct {
	// Host is in lower case, with its port if it has one.
	Host string
	// GitHub is false for GitLab.
	GitHub bool
	Secret secret.Ref
}

// HostOf returns the host of an address as a GitToken has it, or "".
func HostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Host)
}

// GitTokens returns the token of the default GitHub org, then those of the GitLab instances.
func GitTokens(tree *appinterface.Tree) ([]GitToken, problem.List) {
	gitHub, problems := gitTokens(tree, GitHubOrgSchema)
	gitLab, more := gitTokens(tree, GitLabSchema)
	return append(gitHub, gitLab...), append(problems, more...)
}

func gitTokens(tree *appinterface.Tree, schema string) (tokens []GitToken, problems problem.List) {
	gitHub := schema == GitHubOrgSchema
	for _, doc := range tree.Docs(schema) {
		if isDefault, _ := doc.Root.Get("default").Value().(bool); gitHub && !isDefault {
			continue
		}
		var spec struct {
			URL   yaml11.Located[string] `yaml:"url,required"`
			Token secret.Ref             `yaml:"token,required"`
		}
		found := tree.Decode(doc, &spec)
		host := HostOf(spec.URL.Value)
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
