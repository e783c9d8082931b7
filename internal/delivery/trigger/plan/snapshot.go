// Package plan decides, from a snapshot of one saas file, which deploys to start, what to record and what waits.
package plan

import (
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
)

// Trigger is one kind of change that starts a deploy.
type Trigger string

// The four triggers.
const (
	Configs       Trigger = "configs"
	MovingCommits Trigger = "moving-commits"
	Images        Trigger = "images"
	UpstreamJobs  Trigger = "upstream-jobs"
)

// Triggers returns all of them.
func Triggers() []Trigger { return []Trigger{Configs, MovingCommits, Images, UpstreamJobs} }

// Integration is qontract-reconcile's name for the trigger, and the first part of its state keys.
func (t Trigger) Integration() string { return "openshift-saas-deploy-trigger-" + string(t) }

// Version is that of qontract-reconcile's integration.
func (t Trigger) Version() string {
	if t == Images {
		return "0.1.0"
	}
	return "0.3.0"
}

// Snapshot is what is known about one saas file.
type Snapshot struct {
	File    string
	Watches []Watch
	// Ledgers are by environment. One that never fired has none.
	Ledgers map[string]Ledger
	// MissingPipeline is the Pipeline's name if it is known not to exist.
	MissingPipeline string
	// Frozen gives the brake on each environment that has one. Its changes stay unrecorded, and fire afterwards.
	Frozen map[string]*brake.Stop
	// Init records every change and starts nothing.
	Init bool
}

// Target names a target for people.
type Target struct {
	problem.Pos
	SaasFile    string `json:"saasFile"`
	Template    string `json:"resourceTemplate"`
	Cluster     string `json:"cluster"`
	Namespace   string `json:"namespace"`
	Environment string `json:"environment"`
	Name        string `json:"name,omitempty"`
}

func (t Target) String() string {
	text := t.Template + " in " + t.Cluster + "/" + t.Namespace
	if t.Name != "" {
		text += " (" + t.Name + ")"
	}
	return text
}

// Watch is one trigger's view of one target.
type Watch struct {
	Target  Target
	Trigger Trigger
	// Key is the whole state key, which no other watch has.
	Key string
	// Stored is the JSON at Key once open intents are finished, or "" for none.
	Stored string
	// Unknown is set where a fact could not be read. Such a watch decides nothing.
	Unknown bool
	// Unanswered is set where Stored is known, and its commit, images or build are not.
	Unanswered bool

	URL, Ref string
	// Commit is what Ref resolves to, for moving commits and images.
	Commit string
	Config Config
	Tag    string
	// Images are sorted, and carry Tag. Missing is those of them that the registry does not have;
	// it is not asked where Stored is Tag already.
	Images, Missing []string
	Job             Job
}

// Config is a target's config document.
type Config struct {
	Document string
	// Same is set where the stored document means the same.
	Same bool
	// DataURL is the address of the data's commit.
	DataURL string
	Auto    bool
	// Held is set where its SLOs hold the change: by the Breaches, or since they could not be measured.
	Held     bool
	Breaches []brake.Breach
}

// Job is a Jenkins job and its newest build.
type Job struct {
	Name, URL string
	// Built is false for a job with no builds.
	Built  bool
	Number int64
	// Result is empty while the build runs.
	Result, Commit string
	// Record is the build as it is stored.
	Record string
}

// Quoted is the stored form of a commit or a tag, neither of which needs escapes.
func Quoted(text string) string { return `"` + text + `"` }
