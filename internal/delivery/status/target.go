// Package status says where each target of the saas files stands: what it should run, what it runs,
// and what it waits for. It writes nothing.
package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"drover/internal/delivery/deploy"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/record"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/timetext"
)

// Status is where a target stands. Scripts may rely on these words.
type Status string

// The statuses.
const (
	Current Status = "up-to-date"
	// Deployed is a success whose branch's head is not known, so that it may be behind.
	Deployed    Status = "deployed"
	Behind      Status = "behind"
	Deploying   Status = "deploying"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Drifted     Status = "drifted"
	Deleted     Status = "deleted"
	Disabled    Status = "disabled"
	// Unknown has no record. Another tool may well have deployed it.
	Unknown Status = "unknown"
)

const noRecord = "drover has no record of a deploy"

// Statuses returns all of them.
func Statuses() []Status {
	return []Status{Current, Deployed, Behind, Deploying, Failed, Interrupted, Drifted, Deleted, Disabled, Unknown}
}

// Step is the part of delivery that a wait comes from.
type Step string

// The steps, in the order in which a commit meets them.
const (
	Promotion Step = "promotion"
	Trigger   Step = "trigger"
	Deploy    Step = "deploy"
)

// Wait is one thing that a target waits for. The triggers' and promotions' reasons keep their words.
type Wait struct {
	Step    Step      `json:"step"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Until   time.Time `json:"until,omitzero"`
}

// Target is a target and where it stands.
type Target struct {
	plan.Target
	App       string   `json:"app"`
	Publish   []string `json:"publish,omitempty"`
	Subscribe []string `json:"subscribe,omitempty"`
	Ref       string   `json:"ref"`
	// Wanted is the commit that Ref stands for, if that is known.
	Wanted string `json:"wanted,omitempty"`
	// Next is the commit that a promotion would bring.
	Next   string `json:"next,omitempty"`
	Status Status `json:"status"`
	// Note explains the status.
	Note     string          `json:"note,omitempty"`
	Deployed *record.Attempt `json:"deployed,omitempty"`
	Last     *record.Attempt `json:"last,omitempty"`
	Good     []record.Good   `json:"good,omitempty"`
	Waits    []Wait          `json:"waits"`
	Drift    *deploy.Drift   `json:"drift,omitempty"`

	source *saas.Target
}

func newTarget(t *saas.Target) *Target {
	promotion := ptr.Deref(t.Promotion, saas.Promotion{})
	target := &Target{
		Target: plan.Target{
			Pos: t.Pos, SaasFile: t.File.Name, Template: t.Template.Name, Name: t.Name,
			Cluster: t.Namespace.Cluster.Name, Namespace: t.Namespace.Name, Environment: t.Environment(),
		},
		App: ptr.Deref(t.File.App, saas.App{}).Name, Publish: promotion.Publish, Subscribe: promotion.Subscribe,
		Ref: t.Ref, Waits: []Wait{}, source: t,
	}
	if t.Pinned() {
		target.Wanted = t.Ref
	}
	if t.Held() && !target.disabled() {
		target.wait(Trigger, "held", fmt.Sprintf("it is held by the mistake at %s: %s", t.Mistakes[0].Where(), t.Mistakes[0].Message))
	}
	return target
}

func (t *Target) disabled() bool {
	return t.source.Disable || t.source.Namespace.Cluster.Disabled(manifest.Integration)
}

// take sets the status from the target's record, which may be nil.
func (t *Target) take(r *record.Record, now time.Time) {
	if r != nil {
		last := r.Last
		last.Result = last.ResultAt(now)
		t.Last, t.Deployed, t.Good = &last, r.Deployed, r.Good
	}
	t.Status, t.Note = t.judge()
	if t.Status == Deploying {
		t.wait(Deploy, "running", fmt.Sprintf("the deploy of %s has run since %s", t.attempted(), timetext.When(t.Last.Started)))
	}
}

func (t *Target) judge() (Status, string) {
	switch last := t.Last; {
	case t.disabled():
		return Disabled, ""
	case t.source.Shadowed:
		return Unknown, "a later target has the same template and namespace; give each a name"
	case last == nil:
		return Unknown, noRecord
	case last.Result == record.Running:
		return Deploying, ""
	case last.Result == record.Interrupted:
		return Interrupted, fmt.Sprintf("the deploy of %s never ended, so the cluster may have a part of it", t.attempted())
	case last.Result != record.Succeeded:
		return Failed, fmt.Sprintf("the deploy of %s failed: %s", t.attempted(), last.Cause)
	}
	return t.compare(t.Last)
}

// compare judges a target whose last deploy succeeded.
func (t *Target) compare(last *record.Attempt) (Status, string) {
	hash, _ := t.source.ConfigHash()
	switch {
	case t.source.Delete && last.Delete:
		return Deleted, ""
	case t.source.Delete:
		return Behind, "its objects are still to be deleted"
	case t.Wanted != "" && t.Wanted != last.Commit:
		return Behind, ""
	case hash != last.ConfigHash:
		return Behind, "its configuration has changed since"
	case t.Wanted == "":
		return Deployed, ""
	}
	return Current, ""
}

// attempted names what the last attempt was to deploy.
func (t *Target) attempted() string {
	if t.Last.Commit == "" {
		return t.Last.Ref
	}
	return fmt.Sprintf("%.7s", t.Last.Commit)
}

// runs returns the commit that was last written to the cluster, or "" if that is not known.
func (t *Target) runs() string { return ptr.Deref(t.Deployed, record.Attempt{}).Commit }

func (t *Target) wait(step Step, reason, message string) {
	t.add(Wait{Step: step, Reason: reason, Message: message})
}

func (t *Target) add(w Wait) {
	if !slices.Contains(t.Waits, w) {
		t.Waits = append(t.Waits, w)
	}
}

// WantedText is the ref, with the commit that a branch stands for.
func (t *Target) WantedText() string {
	switch {
	case t.source.Delete:
		return "nothing"
	case t.source.Pinned():
		return fmt.Sprintf("%.7s", t.Ref)
	case t.Wanted == "":
		return t.Ref
	}
	return fmt.Sprintf("%.7s (%s)", t.Wanted, t.Ref)
}

// DeployedText is the commit that it runs.
func (t *Target) DeployedText() string {
	switch {
	case t.Deployed == nil:
		return "unknown"
	case t.Deployed.Delete:
		return "nothing"
	}
	return fmt.Sprintf("%.7s", t.Deployed.Commit)
}

// Details are its note, its waits and its drift, a line each.
func (t *Target) Details() (lines []string) {
	if t.Note != "" {
		lines = append(lines, t.Note)
	}
	for _, w := range t.Waits {
		lines = append(lines, string(w.Step)+": "+w.Message)
	}
	if t.Drift == nil {
		return lines
	}
	for _, d := range t.Drift.Objects {
		lines = append(lines, fmt.Sprintf("cluster: %s is %s", d.Object, d.Kind))
	}
	if !t.Drift.Complete {
		lines = append(lines, "cluster: not all could be compared")
	}
	return lines
}
