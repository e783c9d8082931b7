package deploy

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"drover/internal/client/kube"
	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/render"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// Status is how far an action has come.
type Status string

// The statuses.
const (
	Planned Status = "planned"
	Done    Status = "done"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Action is what happens to one object.
type Action struct {
	Kind        plan.Verb `json:"kind"`
	SaasFile    string    `json:"saasFile"`
	Environment string    `json:"environment"`
	Cluster     string    `json:"cluster"`
	Namespace   string    `json:"namespace,omitempty"`
	// Object is its kind and name.
	Object string `json:"object"`
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
	Diff   string `json:"diff,omitempty"`

	change   plan.Change
	place    *place
	client   *kube.Client
	resource kube.Resource
	// live is the object as last seen once it is as wanted, and waiting what its rollout lacked then.
	live        manifest.Object
	waiting     string
	err, unread error
	// unchecked says why a dry run could not judge it.
	unchecked string
}

func (r *run) newAction(p *place, c plan.Change) *Action {
	a := &Action{
		Kind: c.Verb, SaasFile: r.File.Name, Environment: r.Environment, Cluster: p.cluster.Name, Namespace: p.Name,
		Status: Planned, Note: c.Note, change: c, place: p, client: p.cluster.client,
	}
	subject := c.Object
	switch c.Verb {
	case plan.Delete:
		subject = c.Live
	case plan.Unchanged:
		a.live = c.Live
	default:
		r.Renderer.Mask.Mark(c.Object)
		a.Diff = manifest.Diff(c.Live, c.Object, r.Renderer.Mask)
		if a.Diff == "" {
			a.Note = cmp.Or(a.Note, "only its hash changes")
		}
	}
	a.resource, _ = p.cluster.resourceOf(subject)
	a.Object = r.Renderer.Mask.Text(subject.Ref())
	return a
}

// Where names its cluster and namespace.
func (a *Action) Where() string { return strings.TrimSuffix(a.Cluster+"/"+a.Namespace, "/") }

// Target is one that took part.
type Target struct {
	Template  string `json:"resourceTemplate"`
	Name      string `json:"name,omitempty"`
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
	Ref       string `json:"ref"`
	Commit    string `json:"commit,omitempty"`
	Objects   int    `json:"objects"`
}

func newTarget(t *render.Target) Target {
	return Target{t.Template.Name, t.Name, t.Namespace.Cluster.Name, t.Namespace.Name, t.Ref, t.Commit, len(t.Objects)}
}

// Outcome is one deploy, planned or made.
type Outcome struct {
	SaasFile string   `json:"saasFile"`
	Env      string   `json:"environment"`
	Targets  []Target `json:"targets"`
	// Follows is set in the check of a change: whether merging it starts this deploy.
	Follows  *bool        `json:"deployFollows,omitempty"`
	Notes    []string     `json:"notes,omitempty"`
	Problems problem.List `json:"-"`
	// Interrupted is set for a deploy that has no result, since it will be resumed.
	Interrupted bool `json:"-"`

	steps []*Action
}

// Result is the deploys of one command, and also its JSON.
type Result struct {
	Applied bool       `json:"applied"`
	Deploys []*Outcome `json:"deploys"`
	// Actions leave out the objects that are unchanged.
	Actions  []*Action         `json:"actions"`
	Summary  map[plan.Verb]int `json:"summary"`
	Problems problem.List      `json:"problems"`
}

// Gather adds outcomes up.
func Gather(applied bool, problems problem.List, outcomes ...*Outcome) *Result {
	r := &Result{
		Applied: applied, Deploys: append([]*Outcome{}, outcomes...), Actions: []*Action{},
		Summary: map[plan.Verb]int{plan.Create: 0, plan.Update: 0, plan.Delete: 0, plan.Unchanged: 0},
	}
	for _, o := range outcomes {
		problems = append(problems, o.Problems...)
		for _, a := range o.steps {
			if a.Kind != plan.Unchanged {
				r.Actions = append(r.Actions, a)
			}
			if a.Status == Planned || a.Status == Done {
				r.Summary[a.Kind]++
			}
		}
	}
	r.Problems = problems.Sorted()
	return r
}

// WriteText prints each deploy's changes, with their diffs in a plan, and a total.
func (r *Result) WriteText(w io.Writer, style term.Style) {
	for _, o := range r.Deploys {
		fmt.Fprintln(w, style.Paint(term.Bold, o.SaasFile+" in "+o.Env))
		for _, t := range o.Targets {
			if t.Commit != "" {
				fmt.Fprintln(w, style.Paint(term.Dim, fmt.Sprintf("  %s in %s/%s at %.12s", t.Template, t.Cluster, t.Namespace, t.Commit)))
			}
		}
		for _, note := range o.Notes {
			fmt.Fprintln(w, style.Paint(term.Yellow, "  Note: "+note))
		}
		for _, a := range o.steps {
			a.write(w, style, !r.Applied)
		}
		fmt.Fprintln(w)
	}
	format := "Plan: %d to create, %d to update, %d to delete, %d unchanged"
	if r.Applied {
		format = "Applied: %d created, %d updated, %d deleted, %d unchanged"
	}
	total := fmt.Sprintf(format, r.Summary[plan.Create], r.Summary[plan.Update], r.Summary[plan.Delete], r.Summary[plan.Unchanged])
	if n := len(r.Problems.Errors()); n > 0 {
		total += "; " + term.Count(n, "error")
	}
	fmt.Fprintln(w, style.Paint(term.Bold, total+"."))
}

func (a *Action) write(w io.Writer, style term.Style, withDiff bool) {
	colors := map[string]term.Color{"+": term.Green, "~": term.Yellow, "-": term.Red, "!": term.Red, "@": term.Dim}
	mark := map[plan.Verb]string{plan.Create: "+", plan.Update: "~", plan.Delete: "-"}[a.Kind]
	if mark == "" {
		return
	}
	if a.Status == Failed || a.Status == Skipped {
		mark = "!"
	}
	fmt.Fprintln(w, style.Paint(colors[mark], mark+" "+a.String()))
	for i, line := range strings.Split(strings.TrimSuffix(a.Diff, "\n"), "\n") {
		// The first two lines name the object again.
		if withDiff && i >= 2 && line != "" {
			fmt.Fprintln(w, "    "+style.Paint(colors[line[:1]], line))
		}
	}
}

func (a *Action) String() string {
	text := fmt.Sprintf("%s %s in %s", a.Kind, a.Object, a.Where())
	if a.Status == Failed || a.Status == Skipped {
		text += ": " + string(a.Status)
	}
	if a.Note != "" {
		text += " (" + a.Note + ")"
	}
	return text
}
