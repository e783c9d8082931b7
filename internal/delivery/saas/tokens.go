package saas

import "drover/internal/data/settings"

// GitToken returns the token with which a file reads a repository, if there is one.
// The file's own is a GitHub token: it goes only to github.com or the default org's host.
func (s *Set) GitToken(f *File, repository string) (settings.GitToken, bool) {
	token := settings.GitToken{Host: settings.HostOf(repository)}
	token.GitHub = token.Host == settings.GitHubHost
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
