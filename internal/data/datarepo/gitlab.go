package datarepo

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

type gitLab struct{ *api }

func gitLabAPI(u *url.URL) string {
	return fmt.Sprintf("%s://%s/api/v4/projects/%s", u.Scheme, u.Host, url.PathEscape(u.Path[1:]))
}

func (g gitLab) head(ctx context.Context, branch string) (string, error) {
	var b struct{ Commit struct{ ID string } }
	err := g.get(ctx, "/repository/branches/"+url.PathEscape(branch), &b)
	return b.Commit.ID, err
}

func (g gitLab) read(ctx context.Context, path, sha string) ([]byte, error) {
	return g.raw(ctx, "/repository/files/"+url.PathEscape(path)+"/raw?ref="+url.QueryEscape(sha), "*/*")
}

func (g gitLab) compare(ctx context.Context, base, head string) (comparison, error) {
	var answer struct {
		Commits []struct {
			Message string
			Parents []string `json:"parent_ids"`
		}
		Diffs []struct {
			Path string `json:"new_path"`
		}
	}
	err := g.get(ctx, "/repository/compare?"+url.Values{"from": {base}, "to": {head}}.Encode(), &answer)
	var c comparison
	for _, found := range answer.Commits {
		c.commits = append(c.commits, commit{found.Message, found.Parents})
	}
	for _, d := range answer.Diffs {
		c.paths = append(c.paths, d.Path)
	}
	return c, err
}

func (g gitLab) push(ctx context.Context, p push) error {
	type action struct {
		Action   string `json:"action"`
		Path     string `json:"file_path"`
		Encoding string `json:"encoding"`
		Content  []byte `json:"content"`
	}
	var actions []action
	for _, f := range p.files {
		actions = append(actions, action{"update", f.path, "base64", f.after})
	}
	if p.old != "" {
		if err := stillAt(ctx, g, p.branch, p.old); err != nil {
			return err
		}
	}
	return g.send(ctx, http.MethodPost, "/repository/commits", struct {
		Branch  string   `json:"branch"`
		Start   string   `json:"start_sha"`
		Message string   `json:"commit_message"`
		Force   bool     `json:"force"`
		Actions []action `json:"actions"`
	}{p.branch, p.base, p.message, p.old != "", actions}, nil)
}

func (g gitLab) deleteBranch(ctx context.Context, branch string) error {
	return g.send(ctx, http.MethodDelete, "/repository/branches/"+url.PathEscape(branch), nil, nil)
}

type mergeRequest struct {
	IID                int
	Title, Description string
	Labels             []string
	URL                string `json:"web_url"`
	Branch             string `json:"source_branch"`
	Source             int64  `json:"source_project_id"`
	Target             int64  `json:"target_project_id"`
}

func (m mergeRequest) request() request {
	return request{m.IID, m.URL, m.Branch, m.Title, m.Description, m.Labels}
}

func (g gitLab) requests(ctx context.Context) ([]request, error) {
	all, err := pages[mergeRequest](ctx, g.api, "/merge_requests?state=opened")
	var own []request
	for _, m := range all {
		if m.Source == m.Target {
			own = append(own, m.request())
		}
	}
	return own, err
}

func (g gitLab) create(ctx context.Context, r request, target string) (request, error) {
	var made mergeRequest
	err := g.send(ctx, http.MethodPost, "/merge_requests", struct {
		Source      string `json:"source_branch"`
		Target      string `json:"target_branch"`
		Title       string `json:"title"`
		Description string `json:"description"`
		Labels      string `json:"labels"`
		Remove      bool   `json:"remove_source_branch"`
	}{r.branch, target, r.title, inert(r.description), strings.Join(r.labels, ","), true}, &made)
	return made.request(), err
}

func (g gitLab) amend(ctx context.Context, r request, a amendment) error {
	body := struct {
		Title       string `json:"title,omitempty"`
		Description string `json:"description,omitempty"`
		Add         string `json:"add_labels,omitempty"`
		Remove      string `json:"remove_labels,omitempty"`
		Event       string `json:"state_event,omitempty"`
	}{a.title, inert(a.description), strings.Join(a.add, ","), strings.Join(a.remove, ","), ""}
	if a.close {
		body.Event = "close"
	}
	return g.send(ctx, http.MethodPut, fmt.Sprintf("/merge_requests/%d", r.number), body, nil)
}

var quickAction = regexp.MustCompile(`(?m)^([ \t]*)/`)

// inert keeps GitLab from obeying a line such as "/merge", which a cluster's name or label could supply.
func inert(description string) string {
	if text, approved := strings.CutSuffix(description, noteEnd+lgtm); approved {
		return inert(text+noteEnd) + lgtm
	}
	return quickAction.ReplaceAllString(strings.ReplaceAll(description, "\r", ""), `$1\/`)
}
