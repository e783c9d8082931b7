package kubesim

import (
	"slices"
	"strings"
)

type groupVersionJSON struct {
	GroupVersion string `json:"groupVersion"`
	Version      string `json:"version"`
}

type groupJSON struct {
	Type
	Name      string             `json:"name"`
	Versions  []groupVersionJSON `json:"versions"`
	Preferred groupVersionJSON   `json:"preferredVersion"`
}

type resourceJSON struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Namespaced bool     `json:"namespaced"`
	Verbs      []string `json:"verbs"`
}

func (s *Server) discover(path, apiVersion string) *Reply {
	if apiVersion != "" {
		return s.resourcesOf(apiVersion)
	}
	path = strings.TrimSuffix(path, "/")
	switch path {
	case "/version":
		return ok([]byte(`{"major":"1","minor":"34","gitVersion":"v1.34.0"}`))
	case "/api":
		return ok([]byte(`{"kind":"APIVersions","versions":["v1"]}`))
	case "/apis":
		return ok(Encode(struct {
			Type
			Groups []groupJSON `json:"groups"`
		}{Type{"v1", "APIGroupList"}, s.groups()}))
	}
	for _, g := range s.groups() {
		if path == "/apis/"+g.Name {
			return ok(Encode(g))
		}
	}
	return notServed()
}

// groups prefers the version whose resources come first.
func (s *Server) groups() []groupJSON {
	groups := []groupJSON{}
	for _, r := range s.Resources {
		name, version, named := strings.Cut(r.APIVersion, "/")
		if !named || !s.serves(&r) {
			continue
		}
		v := groupVersionJSON{r.APIVersion, version}
		switch i := slices.IndexFunc(groups, func(g groupJSON) bool { return g.Name == name }); {
		case i < 0:
			groups = append(groups, groupJSON{Type{"v1", "APIGroup"}, name, []groupVersionJSON{v}, v})
		case !slices.Contains(groups[i].Versions, v):
			groups[i].Versions = append(groups[i].Versions, v)
		}
	}
	return groups
}

func (s *Server) resourcesOf(apiVersion string) *Reply {
	resources := []resourceJSON{}
	for _, r := range s.Resources {
		if r.APIVersion != apiVersion || !s.serves(&r) {
			continue
		}
		verbs := []string{"get", "list"}
		if r.Patch != nil {
			verbs = append(verbs, "patch")
		}
		resources = append(resources, resourceJSON{r.Plural, r.Kind, r.Namespaced, verbs})
	}
	if len(resources) == 0 && apiVersion != "v1" {
		return notServed()
	}
	return ok(Encode(struct {
		Type
		GroupVersion string         `json:"groupVersion"`
		Resources    []resourceJSON `json:"resources"`
	}{Type{"v1", "APIResourceList"}, apiVersion, resources}))
}
