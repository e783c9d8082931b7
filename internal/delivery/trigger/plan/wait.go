package plan

import (
	"fmt"
	"strings"
	"time"

	"drover/internal/policy/brake"
)

// Reason is why a target waits. Scripts may rely on these words.
type Reason string

// The reasons.
const (
	ImagesMissing   Reason = "images-missing"
	NoBuild         Reason = "no-build"
	BuildRunning    Reason = "build-running"
	BuildFailed     Reason = "build-failed"
	PipelineMissing Reason = "pipeline-missing"
	Frozen          Reason = "frozen"
	SLOBreached     Reason = "slo-breached"
)

// Wait is a target that does not deploy yet. It is no error.
type Wait struct {
	Target
	Trigger Trigger `json:"trigger"`
	Reason  Reason  `json:"reason"`

	Tag      string    `json:"tag,omitempty"`
	Missing  []string  `json:"missingImages,omitempty"`
	Job      string    `json:"job,omitempty"`
	Build    int64     `json:"build,omitempty"`
	Result   string    `json:"result,omitempty"`
	Pipeline string    `json:"pipeline,omitempty"`
	Freeze   string    `json:"-"`
	Until    time.Time `json:"until,omitzero"`

	Breaches []brake.Breach `json:"breaches,omitempty"`
}

// Text says what the target waits for.
func (w Wait) Text() string {
	switch w.Reason {
	case ImagesMissing:
		return "not built yet: " + strings.Join(w.Missing, ", ")
	case Frozen:
		return fmt.Sprintf("%s changed, but %s", w.Trigger, w.Freeze)
	case SLOBreached:
		var causes []string
		for _, breach := range w.Breaches {
			causes = append(causes, breach.String())
		}
		return "its config changed, but " + strings.Join(causes, "; ")
	case NoBuild:
		return fmt.Sprintf("job %s has no build yet", w.Job)
	case BuildRunning:
		return fmt.Sprintf("build %d of job %s is running", w.Build, w.Job)
	case BuildFailed:
		return fmt.Sprintf("build %d of job %s ended in %s", w.Build, w.Job, w.Result)
	}
	return fmt.Sprintf("%s changed, but Pipeline %s does not exist", w.Trigger, w.Pipeline)
}
