package qontracttest

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// defaultRoots gives the schema of each root query. It is kept apart from the client's table, so that each checks the other.
func defaultRoots() map[string]string {
	return map[string]string{
		"app_interface_settings_v1": "/app-interface/app-interface-settings-1.yml",
		"apps_v1":                   "/app-sre/app-1.yml",
		"awsaccounts_v1":            "/aws/account-1.yml",
		"clusters_v1":               "/openshift/cluster-1.yml",
		"environments_v1":           "/app-sre/environment-1.yml",
		"fleet_labels_specs_v1":     "/openshift/fleet-labels-spec-1.yml",
		"githuborg_v1":              "/dependencies/github-org-1.yml",
		"gitlabinstance_v1":         "/dependencies/gitlab-instance-1.yml",
		"jenkins_instances_v1":      "/dependencies/jenkins-instance-1.yml",
		"namespaces_v1":             "/openshift/namespace-1.yml",
		"ocm_environments_v1":       "/openshift/openshift-cluster-manager-environment-1.yml",
		"ocm_instances_v1":          "/openshift/openshift-cluster-manager-1.yml",
		"pipelines_providers_v1":    "/app-sre/pipelines-provider-1.yml",
		"prometheus_instances_v1":   "/dependencies/prometheus-instance-1.yml",
		"quay_instances_v1":         "/dependencies/quay-instance-1.yml",
		"quay_orgs_v1":              "/dependencies/quay-org-1.yml",
		"roles_v1":                  "/access/role-1.yml",
		"saas_files_v2":             "/app-sre/saas-file-2.yml",
		"slack_workspaces_v1":       "/dependencies/slack-workspace-1.yml",

		"managed_dynatrace_token_provider_labels_v1": "/dynatrace/managed-dynatrace-token-provider-labels-1.yml",
	}
}

type object = map[string]any

func (s *Server) graphql(w http.ResponseWriter, r *http.Request, _, c content) {
	var request struct{ Query string }
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&request) != nil {
		refuse(w, http.StatusBadRequest, `{"errors":[{"message":"the body must be JSON"}]}`)
		return
	}
	query := strings.Join(strings.Fields(request.Query), "")
	if query == "{__schema{queryType{fields{name}}}}" {
		var fields []object
		for root := range s.roots {
			fields = append(fields, object{"name": root})
		}
		answer(w, object{"data": object{"__schema": object{"queryType": object{"fields": fields}}}})
		return
	}
	if query == "{saas_files_v2{pathnamedeprecatedresourceTemplates{targets{promotion{publish}}}}}" {
		answer(w, saasOutlines(c))
		return
	}
	if !regexp.MustCompile(`^\{(\w+\{path\})+\}$`).MatchString(query) {
		refuse(w, http.StatusBadRequest, `{"errors":[{"message":"the fake only lists paths"}]}`)
		return
	}
	data := object{}
	for root := range strings.SplitSeq(strings.TrimSuffix(query[1:], "{path}}"), "{path}") {
		schema, ok := s.roots[root]
		if !ok {
			refuse(w, http.StatusBadRequest, `{"errors":[{"message":"Cannot query field `+root+` on type Query."}]}`)
			return
		}
		files := []object{}
		for _, path := range slices.Sorted(maps.Keys(c.Data)) {
			if c.Data[path]["$schema"] == schema {
				files = append(files, object{"path": path})
			}
		}
		data[root] = files
	}
	answer(w, object{"data": data})
}

// saasOutlines fails, as the real server does, on a list that mixes inline and $ref targets.
func saasOutlines(c content) object {
	files := []object{}
	for _, path := range slices.Sorted(maps.Keys(c.Data)) {
		file := c.Data[path]
		if file["$schema"] != "/app-sre/saas-file-2.yml" {
			continue
		}
		var templates []object
		for _, template := range objects(file["resourceTemplates"]) {
			targets, mixed := targetOutlines(c, objects(template["targets"]))
			if mixed {
				return object{"errors": []object{{"message": "Cannot return null for non-nullable field"}}}
			}
			templates = append(templates, object{"targets": targets})
		}
		files = append(files, object{"path": path, "name": file["name"], "deprecated": file["deprecated"], "resourceTemplates": templates})
	}
	return object{"data": object{"saas_files_v2": files}}
}

func targetOutlines(c content, targets []object) (outlines []object, mixed bool) {
	references := 0
	for _, target := range targets {
		if path, ok := target["$ref"].(string); ok {
			references++
			target = c.Data[path]
		}
		outline := object{"promotion": nil}
		if promotion, ok := target["promotion"].(object); ok {
			outline["promotion"] = object{"publish": promotion["publish"]}
		}
		outlines = append(outlines, outline)
	}
	return outlines, references > 0 && references < len(targets)
}

func objects(list any) (all []object) {
	items, _ := list.([]any)
	for _, item := range items {
		if o, ok := item.(object); ok {
			all = append(all, o)
		}
	}
	return all
}
