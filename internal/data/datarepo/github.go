package datarepo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"drover/internal/data/settings"
)

type gitHub struct{ *api }

func gitHubAPI(u *url.URL) string {
	if u.Host == settings.GitHubHost {
		return "https://api.github.com/repos" + u.EscapedPath()
	}
	return fmt.Sprintf("%s://%s/api/v3/repos%s", u.Scheme, u.Host, u.EscapedPath())
}

// segments escapes a path but for its slashes.
func segments(path string) string { return strings.ReplaceAll(url.PathEscape(path), "%2F", "/") }

type object struct{ SHA string }

func (g gitHub) head(ctx context.Context, branch string) (string, error) {
	var ref struct{ Object object }
	err := g.get(ctx, "/git/ref/heads/"+segments(branch), &ref)
	return ref.Object.SHA, err
}

func (g gitHub) read(ctx context.Context, path, sha string) ([]byte, error) {
	return g.raw(ctx, "/contents/"+segments(path)+"?ref="+url.QueryEscape(sha), "application/vnd.github.raw+json")
}

func (g gitHub) compare(ctx context.Context, base, head string) (comparison, error) {
	var answer struct {
		Commits []struct {
			Commit  struct{ Message string }
			Parents []object
		}
		Files []struct{ Filename string }
	}
	err := g.get(ctx, "/compare/"+segments(base+"..."+head), &answer)
	var c comparison
	for _, found := range answer.Commits {
		next := commit{message: found.Commit.Message}
		for _, parent := range found.Parents {
			next.parents = append(next.parents, parent.SHA)
		}
		c.commits = append(c.commits, next)
	}
	for _, f := range answer.Files {
		c.paths = append(c.paths, f.Filename)
	}
	return c, err
}

func (g gitHub) push(ctx context.Context, p push) error {
	sha, err := g.commit(ctx, p)
	if err != nil {
		return err
	}
	if p.old == "" {
		return g.send(ctx, http.MethodPost, "/git/refs", map[string]string{"ref": "refs/heads/" + p.branch, "sha": sha}, nil)
	}
	if err := stillAt(ctx, g, p.branch, p.old); err != nil {
		return err
	}
	return g.send(ctx, http.MethodPatch, "/git/refs/heads/"+segments(p.branch), struct {
		SHA   string `json:"sha"`
		Force bool   `json:"force"`
	}{sha, true}, nil)
}

func (g gitHub) commit(ctx context.Context, p push) (string, error) {
	var base struct{ Tree object }
	if err := g.get(ctx, "/git/commits/"+url.PathEscape(p.base), &base); err != nil {
		return "", err
	}
	var entries []map[string]string
	for _, f := range p.files {
		entries = append(entries, map[string]string{"path": f.path, "mode": "100644", "type": "blob", "content": string(f.after)})
	}
	var tree, made object
	err := g.send(ctx, http.MethodPost, "/git/trees", struct {
		Base    string              `json:"base_tree"`
		Entries []map[string]string `json:"tree"`
	}{base.Tree.SHA, entries}, &tree)
	if err != nil {
		return "", err
	}
	err = g.send(ctx, http.MethodPost, "/git/commits", struct {
		Message string   `json:"message"`
		Tree    string   `json:"tree"`
		Parents []string `json:"parents"`
	}{p.message, tree.SHA, []string{p.base}}, &made)
	return made.SHA, err
}

func (g gitHub) deleteBranch(ctx context.Context, branch string) error {
	return g.send(ctx, http.MethodDelete, "/git/refs/heads/"+segments(branch), nil, nil)
}

type pullRequest struct {
	Number      int
	Title, Body string
	URL         string `json:"html_url"`
	Labels      []struct{ Name string }
	Head, Base  struct {
		Ref  string
		Repo struct{ ID int64 }
	}
}

func (p pullRequest) request() request {
	r := request{number: p.Number, url: p.URL, branch: p.Head.Ref, title: p.Title, description: p.Body}
	for _, label := range p.Labels {
		r.labels = append(r.labels, label.Name)
	}
	return r
}

func (g gitHub) requests(ctx context.Context) ([]request, error) {
	all, err := pages[pullRequest](ctx, g.api, "/pulls?state=open")
	var own []request
	for _, p := range all {
		if p.Head.Repo == p.Base.Repo {
			own = append(own, p.request())
		}
	}
	return own, err
}

func (g gitHub) create(ctx context.Context, r request, target string) (request, error) {
	var made pullRequest
	body := map[string]string{"head": r.branch, "base": target, "title": r.title, "body": r.description}
	if err := g.send(ctx, http.MethodPost, "/pulls", body, &made); err != nil {
		return request{}, err
	}
	return made.request(), g.amend(ctx, made.request(), amendment{add: r.labels})
}

func (g gitHub) amend(ctx context.Context, r request, a amendment) error {
	labels := fmt.Sprintf("/issues/%d/labels", r.number)
	for _, label := range a.remove {
		if err := g.send(ctx, http.MethodDelete, labels+"/"+url.PathEscape(label), nil, nil); err != nil && !errors.Is(err, errNotFound) {
			return err
		}
	}
	body := struct {
		Title string `json:"title,omitempty"`
		Body  string `json:"body,omitempty"`
		State string `json:"state,omitempty"`
	}{Title: a.title, Body: a.description}
	if a.close {
		body.State = "closed"
	}
	if body.Title+body.Body+body.State != "" {
		if err := g.send(ctx, http.MethodPatch, fmt.Sprintf("/pulls/%d", r.number), body, nil); err != nil {
			return err
		}
	}
	if len(a.add) == 0 {
		return nil
	}
	return g.send(ctx, http.MethodPost, labels, map[string][]string{"labels": a.add}, nil)
}
