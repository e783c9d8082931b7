// Package source is what one run learns from Git hosts, registries and Jenkins. Each distinct thing is asked once,
// so that all targets see the same commit, and callers may ask side by side.
package source

import (
	"context"
	"fmt"
	"strings"

	"drover/internal/client/gitrepo"
	"drover/internal/client/jenkins"
	"drover/internal/client/registry"
	"drover/internal/data/secret"
	"drover/internal/delivery/saas"
	"drover/internal/lib/memo"
)

const inFlight = 32

// Clients outlast a run, and keep its connections.
type Clients struct {
	// OnManifest, if set, is told the registry of each image that is looked up.
	OnManifest func(host string)
	UserAgent  string

	git                     *gitrepo.Client
	registry                *registry.Client
	gitSlots, registrySlots slots
}

// NewClients contacts nothing.
func NewClients(userAgent string, getenv func(string) string) *Clients {
	return &Clients{
		UserAgent: userAgent,
		git:       gitrepo.New(userAgent, getenv),
		registry:  registry.New(userAgent, getenv),
		gitSlots:  make(slots, inFlight), registrySlots: make(slots, inFlight),
	}
}

// asked is a thing and the login that it is asked with. What one file's secret can see is no answer for another's.
type asked struct {
	what  string
	login secret.Ref
}

type login struct {
	credentials registry.Credentials
	warning     string
}

// Source is one run's view of the outside. It is safe for concurrent use.
type Source struct {
	clients *Clients
	set     *saas.Set
	secrets secret.Reader

	tokens    memo.Map[secret.Ref, string]
	logins    memo.Map[secret.Ref, login]
	refs      memo.Map[asked, gitrepo.Refs]
	snapshots memo.Map[asked, *gitrepo.Snapshot]
	parents   memo.Map[asked, map[string][]string]
	digests   memo.Map[asked, string]
	builds    memo.Map[asked, map[string]jenkins.Build]
}

// New returns a source that knows nothing yet.
func New(clients *Clients, set *saas.Set, secrets secret.Reader) *Source {
	return &Source{clients: clients, set: set, secrets: secrets}
}

// Secret reads one. The zero reference is anonymous.
func (s *Source) Secret(ctx context.Context, ref secret.Ref) (string, error) {
	if ref == (secret.Ref{}) {
		return "", nil
	}
	return s.tokens.Get(ctx, ref, func() (string, error) { return s.secrets.Read(ctx, ref) })
}

// Commit returns the commit that a target's ref stands for.
func (s *Source) Commit(ctx context.Context, t *saas.Target) (string, error) {
	if t.Pinned() {
		return t.Ref, nil
	}
	refs, err := s.refsOf(ctx, t)
	if err != nil {
		return "", err
	}
	commit, err := refs.Resolve(t.Ref)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Template.URL, err)
	}
	return commit, nil
}

// RefWarning says that a target's ref was taken for a tag, if it was. It is for after Commit has succeeded.
func (s *Source) RefWarning(ctx context.Context, t *saas.Target) string {
	if t.Pinned() {
		return ""
	}
	if refs, _ := s.refsOf(ctx, t); !refs.FallsToTag(t.Ref) {
		return ""
	}
	return fmt.Sprintf("%s has no branch %q, so the tag of that name is used; write refs/tags/%[2]s or refs/heads/%[2]s to say which is meant", t.Template.URL, t.Ref)
}

func (s *Source) refsOf(ctx context.Context, t *saas.Target) (gitrepo.Refs, error) {
	return askGit(ctx, s, &s.refs, t, "", func(auth gitrepo.Auth) (gitrepo.Refs, error) { return s.clients.git.Refs(ctx, t.Template.URL, auth) })
}

// Snapshot returns the target's repository at a commit.
func (s *Source) Snapshot(ctx context.Context, t *saas.Target, commit string) (*gitrepo.Snapshot, error) {
	return askGit(ctx, s, &s.snapshots, t, commit, func(auth gitrepo.Auth) (*gitrepo.Snapshot, error) {
		return s.clients.git.Snapshot(ctx, t.Template.URL, auth, commit)
	})
}

// Parents returns the parents of commits of the target's repository, and of their recent ancestors.
func (s *Source) Parents(ctx context.Context, t *saas.Target, commits []string) (map[string][]string, error) {
	return askGit(ctx, s, &s.parents, t, strings.Join(commits, " "), func(auth gitrepo.Auth) (map[string][]string, error) {
		return s.clients.git.Parents(ctx, t.Template.URL, auth, commits)
	})
}

// askGit asks once for each repository, token and commit.
func askGit[V any](ctx context.Context, s *Source, answers *memo.Map[asked, V], t *saas.Target, commit string, ask func(gitrepo.Auth) (V, error)) (V, error) {
	url := t.Template.URL
	key := asked{what: strings.TrimSuffix(strings.TrimRight(url, "/"), ".git") + " " + commit}
	if token, ok := s.set.GitToken(t.File, url); ok {
		key.login = token.Secret
	}
	return answers.Get(ctx, key, func() (none V, err error) {
		token, err := s.Secret(ctx, key.login)
		if err != nil {
			return none, fmt.Errorf("the token for %s: %w", gitrepo.Host(url), err)
		}
		return within(ctx, s.clients.gitSlots, func() (V, error) { return ask(gitrepo.Auth{Token: token}) })
	})
}

// Image returns the digest of an image that the file may use. The error is registry.ErrNotFound only
// where the registry said so.
func (s *Source) Image(ctx context.Context, f *saas.File, image string) (string, error) {
	if !f.AllowsImage(image) {
		return "", fmt.Errorf("image %s starts with none of imagePatterns (%s)", image, strings.Join(f.ImagePatterns, ", "))
	}
	ref, l, err := s.login(ctx, f)
	if err != nil {
		return "", fmt.Errorf("authentication.image: %w", err)
	}
	return s.digests.Get(ctx, asked{image, ref}, func() (string, error) {
		return within(ctx, s.clients.registrySlots, func() (string, error) {
			if count := s.clients.OnManifest; count != nil {
				host, _, _ := strings.Cut(image, "/")
				count(host)
			}
			return s.clients.registry.Digest(ctx, image, l.credentials)
		})
	})
}

// ImageWarning says why the file's image secret is not used, if it can be read and is not.
func (s *Source) ImageWarning(ctx context.Context, f *saas.File) string {
	_, l, _ := s.login(ctx, f) // Image reports the error.
	return l.warning
}

func (s *Source) login(ctx context.Context, f *saas.File) (secret.Ref, login, error) {
	if f.Authentication.Image == nil {
		return secret.Ref{}, login{}, nil
	}
	ref := f.Authentication.Image.Ref()
	l, err := s.logins.Get(ctx, ref, func() (l login, err error) {
		fields, err := s.secrets.ReadAll(ctx, ref)
		if err == nil {
			l.credentials, l.warning, err = registry.ParseCredentials(fields)
		}
		return l, err
	})
	return ref, l, err
}

// Build returns the newest build of a job: the zero one if it has none, or does not exist yet.
func (s *Source) Build(ctx context.Context, job *saas.Upstream) (jenkins.Build, error) {
	key := asked{what: job.Instance.ServerURL}
	if job.Instance.Token != nil {
		key.login = *job.Instance.Token
	}
	builds, err := s.builds.Get(ctx, key, func() (map[string]jenkins.Build, error) {
		token, err := s.Secret(ctx, key.login)
		if err != nil {
			return nil, fmt.Errorf("the token for Jenkins %s: %w", job.Instance.Name, err)
		}
		builds, err := jenkins.NewestBuilds(ctx, key.what, token)
		if err == nil && len(builds) == 0 {
			// Jenkins leaves out what the caller may not read.
			err = fmt.Errorf("the Jenkins %s lists no job at all; check the rights of its token", job.Instance.Name)
		}
		return builds, err
	})
	return builds[job.Name], err
}
