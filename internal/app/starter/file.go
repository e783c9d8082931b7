package starter

import (
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"drover/internal/client/outbound"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/rollout"
)

var fleetFile = template.Must(template.New("fleet").Funcs(template.FuncMap{"scalar": scalar, "line": outbound.Quote}).Parse(
	`$schema: {{.Schema}}
# Soak history and halts are kept under this name, so choose it before the first apply.
name: main

# The pattern '.*' blocks every version, so nothing is upgraded. To begin:
#  1. Give soakDays: 0 to the clusters that should get a release first.
#  2. Set each schedule. An upgrade starts at that time, in UTC, and cannot be undone.
#  3. Remove '.*', and read what "drover upgrades plan" would do.
blockedVersions:
- '.*'
- '-(ec|rc|alpha|beta)\.'  # Pre-releases.

# To have prod wait until all of stage has a release, add these, and each cluster's sector.
# sectors:
# - name: stage
# - name: prod
#   dependencies: [{name: stage}]

clusters:
{{- range .Entries}}
# {{line .Found}}.
- name: {{scalar .Name}}
  {{if eq .Provider "openshift"}}openshift{{else}}clusterApi{{end}}:
    kubeconfig: {{scalar $.Kubeconfig}}
    context: {{scalar .Context}}
{{- if ne .Provider "openshift"}}
    {{with .Namespace}}namespace: {{scalar .}}{{else}}# namespace: tenants{{end}}
    # selector: env=prod  # Give stage and prod an entry each.
  # versions: [1.33.4, 1.34.1]  # Needed where the ClusterClass lists none.
{{- end}}
  upgradePolicy:
    workloads: [default]
    schedule: 0 9 * * mon-thu
    conditions:
      soakDays: 7  # A release must first have run this many days on other clusters.
      # sector: prod
      mutexes: [one-at-a-time]
{{- end}}
`))

func fileOf(kubeconfig string, entries []Entry) string {
	var text strings.Builder
	// It cannot fail: the fields exist, and a builder takes any write.
	_ = fleetFile.Execute(&text, struct {
		Schema, Kubeconfig string
		Entries            []Entry
	}{rollout.FleetSchema, kubeconfig, entries})
	return text.String()
}

var bareWord = regexp.MustCompile(`^(~/|[A-Za-z/])[A-Za-z0-9/._-]*$`)

// scalar writes text so that YAML reads it back as that text. YAML knows all of Go's escapes.
func scalar(text string) string {
	if bareWord.MatchString(text) {
		if node, err := yaml11.Parse([]byte(text)); err == nil && node.Kind == yaml11.String {
			return text
		}
	}
	return strconv.Quote(text)
}
