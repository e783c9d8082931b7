package daemon

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"drover/internal/lib/problem"
)

func TestFailuresLastAsLongAsTheirCause(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.err = errors.New("no such folder")
		r.pass(t, 1)
		began := time.Now()
		r.pass(t, 2)
		if got := r.Failures(); len(got) != 1 || got[0].Job != "j" || got[0].Cause != "no such folder" || !got[0].Since.Equal(began) {
			t.Errorf("without data: %+v", got)
		}

		ends := func(v Verdict) func(context.Context) Outcome {
			return func(context.Context) Outcome {
				return Outcome{Verdicts: map[string]Verdict{"i": v}, Problems: problem.List{{Message: "503"}}}
			}
		}
		r.err, r.work.Tasks = nil, []Task{task("down", ends(Failed)), task("typo", ends(Invalid))}
		r.pass(t, 1)
		if got := r.Failures(); len(got) != 1 || got[0].Cause != "503" || !slices.Equal(got[0].Tasks, []string{"down"}) {
			t.Errorf("with a failed task: %+v", got)
		}

		r.work.Tasks = []Task{task("down", ends(OK))}
		r.pass(t, 1)
		if got := r.Failures(); len(got) > 0 {
			t.Errorf("once mended: %+v", got)
		}
	})
}
