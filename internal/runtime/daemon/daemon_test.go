package daemon

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/lib/problem"
)

// rig is a daemon whose data is its work. It makes a pass a minute, on synctest's clock.
type rig struct {
	*Daemon[Work]
	work Work
	err  error
	log  bytes.Buffer
}

func withRig(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{}
		r.Daemon = New(Config[Work]{
			Load:    func(context.Context) (Work, error) { return r.work, r.err },
			Jobs:    []Job[Work]{{Name: "j", Integrations: []string{"i"}, Begin: func(_ context.Context, w Work) (Work, error) { return w, nil }}},
			Timeout: 10 * time.Minute, Now: time.Now, Log: slog.New(slog.NewTextHandler(&r.log, nil)), Metrics: NewMetrics(Identity{Shards: 1, ShardID: "0"}),
		})
		test(t, r)
	})
}

func (r *rig) pass(t *testing.T, n int) {
	for range n {
		time.Sleep(time.Minute)
		synctest.Wait()
		r.begin(t.Context())
		synctest.Wait()
	}
}

func (r *rig) want(t *testing.T, path, text string) {
	t.Helper()
	reply := httptest.NewRecorder()
	r.Mux().ServeHTTP(reply, httptest.NewRequest("GET", path, nil))
	if !strings.Contains(reply.Body.String(), text) {
		t.Errorf("no %q in %s:\n%s", text, path, reply.Body)
	}
}

func (r *rig) wantLog(t *testing.T, lines int, text string) {
	t.Helper()
	if got := r.log.String(); strings.Count(got, "\n") != lines || !strings.Contains(got, text) {
		t.Errorf("want %d lines with %q:\n%s", lines, text, got)
	}
	r.log.Reset()
}

const (
	status  = `last_run_status{integration="i",shard_id="0",shards="1"} `
	success = `pass_timestamp_seconds{integration="i",shard_id="0",shards="1"} `
)

func task(key string, run func(context.Context) Outcome) Task {
	return Task{Key: key, Integrations: []string{"i"}, Run: run}
}

func TestHangingAndPanickingTasksHoldUpNoOther(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var hung, quick int
		r.work.Tasks = []Task{
			task("hangs", func(ctx context.Context) Outcome { hung++; <-ctx.Done(); return Outcome{} }),
			task("panics", func(context.Context) Outcome { panic("boom") }),
			task("quick", func(context.Context) Outcome { quick++; return Outcome{} }),
		}
		r.pass(t, 12)
		if hung != 2 || quick != 12 {
			t.Errorf("%d hanging and %d quick runs, want 2 and 12", hung, quick)
		}
		r.wantLog(t, 2, "not finished after 10m0s")
		r.want(t, "/metrics", status+"1")
		r.want(t, "/metrics", success+"0\n")
		r.want(t, "/healthz", "ok")

		r.work.Tasks = r.work.Tasks[2:]
		r.pass(t, 1)
		r.wantLog(t, 0, "")
		r.want(t, "/metrics", status+"0")
	})
}

func TestUnreadableDataSkipsPassesAndIsLoggedOnce(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.err = errors.New("no such folder")
		r.pass(t, 3)
		r.wantLog(t, 1, "passes are skipped: no such folder")
		r.want(t, "/metrics", status+"1")
		r.want(t, "/readyz", "no pass")
		r.err = nil
		r.pass(t, 2)
		r.wantLog(t, 1, "problem cleared")
		r.want(t, "/metrics", status+"0")
		r.want(t, "/readyz", "ok")
	})
}

func TestAProblemOutlastsSkipsOutagesAndNewRequestIDs(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		outcome := Outcome{Skipped: true}
		r.work.Tasks = []Task{task("a", func(context.Context) Outcome { return outcome })}
		r.pass(t, 1)
		r.want(t, "/metrics", status+"0")
		r.want(t, "/metrics", success+"0\n")
		for _, next := range []Outcome{
			{Problems: problem.List{{Message: "refused, request 1f"}}},
			{Blind: true, Problems: problem.List{{Message: "down"}}},
			{Problems: problem.List{{Message: "refused, request 2e"}}, Verdicts: map[string]Verdict{"i": Invalid}},
			{Skipped: true},
		} {
			outcome = next
			r.pass(t, 1)
		}
		r.wantLog(t, 3, `msg="problem cleared" job=j task=a problem=down`)
		r.want(t, "/metrics", status+"1")
	})
}

func TestATaskThatIgnoresItsDeadlineFailsTheHealthProbe(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		release := make(chan struct{})
		defer close(release)
		r.work.Tasks = []Task{task("deaf", func(context.Context) Outcome { <-release; return Outcome{} })}
		r.pass(t, 14)
		r.want(t, "/healthz", "stuck past its deadline: deaf")
	})
}
