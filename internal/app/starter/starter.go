// Package starter writes a first fleet file from the contexts of a kubeconfig. It only reads from their clusters.
package starter

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"drover/internal/client/kube"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
)

// atOnce is how many contexts are read at a time.
const atOnce = 32

// The providers that a context may need.
const (
	OpenShift  = "openshift"
	ClusterAPI = "cluster-api"
)

// Entry is one entry of the fleet file.
type Entry struct {
	Name     string `json:"name"`
	Context  string `json:"context"`
	Provider string `json:"provider"`
	// Namespace is set where the context may list Clusters in no other.
	Namespace string `json:"namespace,omitempty"`
	// Found says what is there now.
	Found string `json:"found"`

	// ids are those of its clusters.
	ids []string
}

// Draft is a fleet file, and why contexts were left out of it.
type Draft struct {
	// File is empty if there is no entry.
	File     string       `json:"file"`
	Entries  []Entry      `json:"entries"`
	Problems problem.List `json:"problems"`
}

// Write looks at the named contexts or, given none, at the current one. One that cannot be used stops no other.
func Write(ctx context.Context, pool *kube.Pool, path string, contexts []string) Draft {
	d := Draft{Entries: []Entry{}, Problems: problem.List{}}
	kubeconfig, err := pool.ReadKubeconfig(path)
	// A relative path would hold only in this folder.
	if err == nil && !strings.HasPrefix(path, "~/") {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		d.Problems = problem.Of(err)
		return d
	}
	if len(contexts) == 0 {
		contexts = []string{""}
	}
	found, problems := make([][]Entry, len(contexts)), make([]problem.List, len(contexts))
	parallel.Each(atOnce, contexts, func(i int, name string) {
		found[i], problems[i] = survey(ctx, pool, kubeconfig, name)
	})
	for i := range contexts {
		d.Problems = append(d.Problems, problems[i]...)
	}
	d.add(found)
	if len(d.Entries) > 0 {
		d.File = fileOf(path, d.Entries)
	}
	return d
}

// add names the entries, and leaves out those that reach a cluster again: `oc login` makes a context for each project.
func (d *Draft) add(found [][]Entry) {
	reachedBy, taken := map[string]string{}, map[string]bool{}
	for _, entries := range found {
		for _, e := range entries {
			if first := firstOf(reachedBy, e.ids); first != "" {
				d.Problems = append(d.Problems, problem.Warn(problem.Pos{}, subject(e.Context), "left out: context %q reaches the same cluster", first))
				continue
			}
			for _, id := range e.ids {
				reachedBy[id] = e.Context
			}
			base := nameOf(e.Context)
			e.Name = base
			for n := 2; taken[e.Name]; n++ {
				e.Name = fmt.Sprintf("%s-%d", base, n)
			}
			taken[e.Name] = true
			d.Entries = append(d.Entries, e)
		}
	}
}

func firstOf(reachedBy map[string]string, ids []string) string {
	for _, id := range ids {
		if id != "" && reachedBy[id] != "" {
			return reachedBy[id]
		}
	}
	return ""
}

func subject(context string) string { return fmt.Sprintf("context %q", context) }

var (
	// ocContext is PROJECT/SERVER/USER, as `oc login` writes it.
	ocContext = regexp.MustCompile(`^[^/]*/(?:api-)?([^/]+):\d+/`)
	notInName = regexp.MustCompile(`[^\pL\pN._]+`)
)

// nameOf returns a name that is easy to type in a command.
func nameOf(context string) string {
	if parts := ocContext.FindStringSubmatch(context); parts != nil {
		context = parts[1]
	}
	if name := strings.Trim(notInName.ReplaceAllString(context, "-"), "-."); name != "" {
		return name
	}
	return "cluster"
}
