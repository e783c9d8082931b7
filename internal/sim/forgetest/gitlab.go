package forgetest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

func (s *Server) gitLab() map[string]route {
	p := " /api/v4/projects/" + url.PathEscape(project)
	return map[string]route{
		"GET" + p: s.repository,
		"GET" + p + "/repository/files/{path}/raw":     s.rawFile,
		"GET" + p + "/repository/branches/{branch}":    s.labBranch,
		"DELETE" + p + "/repository/branches/{branch}": s.deleteBranch,
		"GET" + p + "/repository/compare":              s.labCompare,
		"POST" + p + "/repository/commits":             withBody(s.labCommit),
		"GET" + p + "/merge_requests":                  s.list("opened", s.mergeRequest),
		"POST" + p + "/merge_requests":                 withBody(s.labCreate),
		"PUT" + p + "/merge_requests/{number}":         withRequest(s, s.labUpdate),
	}
}

func (s *Server) mergeRequest(r *Request) object {
	return object{
		"id": 9000 + r.Number, "iid": r.Number, "title": r.Title, "description": r.Description, "labels": r.Labels,
		"web_url":       fmt.Sprintf("%s/-/merge_requests/%d", s.URL, r.Number),
		"source_branch": r.Branch, "source_project_id": r.source(), "target_project_id": 1,
	}
}

func (s *Server) labBranch(r *http.Request) (int, any) {
	if sha := s.branches[r.PathValue("branch")]; sha != "" {
		return http.StatusOK, object{"commit": object{"id": sha}}
	}
	return notFound()
}

func (s *Server) labCompare(r *http.Request) (int, any) {
	base, known := s.resolve(r.URL.Query().Get("from"))
	head, alsoKnown := s.resolve(r.URL.Query().Get("to"))
	if !known || !alsoKnown {
		return notFound()
	}
	shas, changes := s.gained(base, head)
	commits, diffs := []object{}, []object{}
	for _, sha := range shas {
		commits = append(commits, object{"id": sha, "message": s.commits[sha].message, "parent_ids": []string{s.commits[sha].parent}})
	}
	for path := range changes {
		diffs = append(diffs, object{"old_path": path, "new_path": path})
	}
	return http.StatusOK, object{"commits": commits, "diffs": diffs}
}

func (s *Server) labCommit(_ *http.Request, body struct {
	Branch  string
	Start   string `json:"start_sha"`
	Message string `json:"commit_message"`
	Force   bool
	Actions []struct {
		Action, Encoding, Content string
		Path                      string `json:"file_path"`
	}
}) (int, any) {
	start, known := s.commits[body.Start]
	switch {
	case body.Branch == DefaultBranch:
		return refuse(http.StatusForbidden, "the branch is protected")
	case !known || body.Branch == "" || body.Message == "" || len(body.Actions) == 0:
		return refuse(http.StatusBadRequest, "a field is missing")
	case s.branches[body.Branch] != "" && !body.Force:
		return refuse(http.StatusBadRequest, "the branch exists already")
	}
	changes := Files{}
	for _, a := range body.Actions {
		content, err := base64.StdEncoding.DecodeString(a.Content)
		if _, exists := start.files[a.Path]; !exists || a.Action != "update" || a.Encoding != "base64" || err != nil {
			return refuse(http.StatusBadRequest, "bad action")
		}
		changes[a.Path] = string(content)
	}
	s.branches[body.Branch] = s.store(body.Start, body.Message, changes)
	return http.StatusCreated, object{"id": s.branches[body.Branch]}
}

func (s *Server) noQuickActions(description string) {
	// GitLab has no action /lgtm, but a bot takes it as an approval, so it may only be the last line.
	if strings.Contains("\n"+strings.TrimSuffix(description, "\n/lgtm"), "\n/") {
		s.t.Errorf("GitLab would obey a line of this description: %q", description)
	}
}

func (s *Server) labCreate(_ *http.Request, body struct {
	Title, Description, Labels string
	Source                     string `json:"source_branch"`
	Target                     string `json:"target_branch"`
	Remove                     bool   `json:"remove_source_branch"`
}) (int, any) {
	r := &Request{Branch: body.Source, Title: body.Title, Description: body.Description}
	if why := s.objection(r, body.Target); why != "" {
		return refuse(http.StatusConflict, why)
	}
	s.noQuickActions(body.Description)
	r.relabel(strings.Split(body.Labels, ","), nil)
	s.add(r)
	return http.StatusCreated, s.mergeRequest(r)
}

func (s *Server) labUpdate(r *Request, body struct {
	Title, Description string
	Add                string `json:"add_labels"`
	Remove             string `json:"remove_labels"`
	Event              string `json:"state_event"`
}) (int, any) {
	if body.Title+body.Description+body.Add+body.Remove+body.Event == "" || body.Event != "" && body.Event != "close" {
		return refuse(http.StatusBadRequest, "nothing valid to change")
	}
	s.noQuickActions(body.Description)
	r.Title, r.Description = cmp.Or(body.Title, r.Title), cmp.Or(body.Description, r.Description)
	r.Closed = r.Closed || body.Event == "close"
	r.relabel(strings.Split(body.Add, ","), strings.Split(body.Remove, ","))
	return http.StatusOK, s.mergeRequest(r)
}
