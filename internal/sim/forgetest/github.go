package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func (s *Server) gitHub() map[string]route {
	const p = " /api/v3/repos/" + project
	return map[string]route{
		"GET" + p:                                        s.repository,
		"GET" + p + "/contents/{path...}":                s.hubContents,
		"GET" + p + "/compare/{range}":                   s.hubCompare,
		"GET" + p + "/git/ref/heads/{branch...}":         s.hubRef,
		"POST" + p + "/git/refs":                         withBody(s.hubCreateRef),
		"PATCH" + p + "/git/refs/heads/{branch...}":      withBody(s.hubMoveRef),
		"DELETE" + p + "/git/refs/heads/{branch...}":     s.deleteBranch,
		"GET" + p + "/git/commits/{sha}":                 s.hubCommit,
		"POST" + p + "/git/commits":                      withBody(s.hubCreateCommit),
		"POST" + p + "/git/trees":                        withBody(s.hubCreateTree),
		"GET" + p + "/pulls":                             s.list("open", s.pullRequest),
		"POST" + p + "/pulls":                            withBody(s.hubCreate),
		"PATCH" + p + "/pulls/{number}":                  withRequest(s, s.hubUpdate),
		"POST" + p + "/issues/{number}/labels":           withRequest(s, hubAddLabels),
		"DELETE" + p + "/issues/{number}/labels/{label}": s.hubRemoveLabel,
	}
}

func invalid(why string) (int, any) { return refuse(http.StatusUnprocessableEntity, why) }

func (s *Server) pullRequest(r *Request) object {
	labels := []object{}
	for _, name := range r.Labels {
		labels = append(labels, object{"name": name})
	}
	return object{
		"id": 9000 + r.Number, "number": r.Number, "title": r.Title, "body": r.Description, "labels": labels,
		"url": "https://api.invalid/", "html_url": fmt.Sprintf("%s/pull/%d", s.URL, r.Number),
		"head": object{"ref": r.Branch, "repo": object{"id": r.source()}},
		"base": object{"ref": DefaultBranch, "repo": object{"id": 1}},
	}
}

func (s *Server) hubContents(r *http.Request) (int, any) {
	if !strings.HasPrefix(r.Header.Get("Accept"), "application/vnd.github.raw") {
		return refuse(http.StatusUnsupportedMediaType, "only raw contents are served")
	}
	return s.rawFile(r)
}

func (s *Server) hubCompare(r *http.Request) (int, any) {
	from, to, _ := strings.Cut(r.PathValue("range"), "...")
	base, known := s.resolve(from)
	head, alsoKnown := s.resolve(to)
	if !known || !alsoKnown {
		return notFound()
	}
	shas, changes := s.gained(base, head)
	commits, files := []object{}, []object{}
	for _, sha := range shas {
		c := s.commits[sha]
		commits = append(commits, object{"sha": sha, "commit": object{"message": c.message}, "parents": []object{{"sha": c.parent}}})
	}
	for path := range changes {
		files = append(files, object{"filename": path})
	}
	return http.StatusOK, object{"commits": commits, "files": files}
}

func (s *Server) hubRef(r *http.Request) (int, any) {
	if sha := s.branches[r.PathValue("branch")]; sha != "" {
		return http.StatusOK, object{"object": object{"sha": sha}}
	}
	return notFound()
}

func (s *Server) hubCreateRef(_ *http.Request, body struct{ Ref, SHA string }) (int, any) {
	name, ok := strings.CutPrefix(body.Ref, "refs/heads/")
	if _, known := s.commits[body.SHA]; !ok || !known || s.branches[name] != "" {
		return invalid("bad reference, or it exists already")
	}
	s.branches[name] = body.SHA
	return http.StatusCreated, object{"ref": body.Ref}
}

func (s *Server) hubMoveRef(r *http.Request, body struct {
	SHA   string
	Force bool
}) (int, any) {
	name := r.PathValue("branch")
	_, known := s.commits[body.SHA]
	switch {
	case !known || s.branches[name] == "" || name == DefaultBranch:
		return invalid("bad or protected reference")
	case !body.Force && !slices.Contains(s.history(body.SHA), s.branches[name]):
		return invalid("not a fast forward")
	}
	s.branches[name] = body.SHA
	return http.StatusOK, object{"ref": "refs/heads/" + name}
}

func (s *Server) tree(files Files) object {
	sha := id("tree", files)
	s.trees[sha] = files
	return object{"sha": sha}
}

func (s *Server) hubCommit(r *http.Request) (int, any) {
	if c, ok := s.commits[r.PathValue("sha")]; ok {
		return http.StatusOK, object{"sha": r.PathValue("sha"), "tree": s.tree(c.files)}
	}
	return notFound()
}

func (s *Server) hubCreateTree(_ *http.Request, body struct {
	Base string `json:"base_tree"`
	Tree []struct{ Path, Mode, Type, Content string }
}) (int, any) {
	changes := Files{}
	for _, entry := range body.Tree {
		if entry.Mode != "100644" || entry.Type != "blob" || strings.HasPrefix(entry.Path, "/") {
			return invalid("bad tree entry")
		}
		changes[entry.Path] = entry.Content
	}
	if s.trees[body.Base] == nil {
		return invalid("no such base tree")
	}
	return http.StatusCreated, s.tree(overlay(s.trees[body.Base], changes))
}

func (s *Server) hubCreateCommit(_ *http.Request, body struct {
	Message, Tree string
	Parents       []string
}) (int, any) {
	if body.Message == "" || s.trees[body.Tree] == nil || len(body.Parents) != 1 || s.commits[body.Parents[0]].files == nil {
		return invalid("bad commit")
	}
	return http.StatusCreated, object{"sha": s.store(body.Parents[0], body.Message, s.trees[body.Tree])}
}

func (s *Server) hubCreate(_ *http.Request, body struct{ Head, Base, Title, Body string }) (int, any) {
	r := &Request{Branch: body.Head, Title: body.Title, Description: body.Body}
	if why := s.objection(r, body.Base); why != "" {
		return invalid(why)
	}
	s.add(r)
	return http.StatusCreated, s.pullRequest(r)
}

func (s *Server) hubUpdate(r *Request, body struct{ Title, Body, State string }) (int, any) {
	if body.State != "" && body.State != "closed" {
		return invalid("bad state")
	}
	r.Title, r.Description = cmp.Or(body.Title, r.Title), cmp.Or(body.Body, r.Description)
	r.Closed = r.Closed || body.State == "closed"
	return http.StatusOK, s.pullRequest(r)
}

func hubAddLabels(r *Request, body struct{ Labels []string }) (int, any) {
	if len(body.Labels) == 0 {
		return invalid("no labels")
	}
	r.relabel(body.Labels, nil)
	return http.StatusOK, []object{}
}

func (s *Server) hubRemoveLabel(r *http.Request) (int, any) {
	found, label := s.numbered(r), r.PathValue("label")
	if found == nil || !slices.Contains(found.Labels, label) {
		return notFound()
	}
	found.relabel(nil, []string{label})
	return http.StatusOK, []object{}
}
