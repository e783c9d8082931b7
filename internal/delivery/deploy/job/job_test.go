package job_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/app/jobs"
	"drover/internal/app/workspace"
	"drover/internal/delivery/deploy"
	"drover/internal/delivery/deploy/job"
	"drover/internal/delivery/queue"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/shard"
	"drover/internal/runtime/state"
)

// world has deploys that run until the test ends them.
type world struct {
	*testing.T
	state.Store
	set          *saas.Set
	down, frozen atomic.Bool
	// version is that of the data.
	version atomic.Int32
	started chan *started
}

type started struct {
	id      string
	version int32
	end     chan problem.List
}

func (w *world) Put(ctx context.Context, key string, value []byte, rev state.Revision) (state.Revision, error) {
	if w.down.Load() && !strings.Contains(key, "locks") {
		return "", errors.New("the store is down")
	}
	return w.Store.Put(ctx, key, value, rev)
}

func inWorld(t *testing.T, test func(*world)) {
	host := workspace.Host{Getenv: func(string) string { return "" }, Now: time.Now, Stderr: io.Discard}
	_, set, err := jobs.LoadSaas(t.Context(), workspace.New(host, workspace.Config{Sources: []string{"../../../../examples/delivery"}}))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		test(&world{T: t, Store: state.NewMemory(), set: set, started: make(chan *started, 10)})
	})
}

func (w *world) load(context.Context) (*job.Data, error) {
	version := w.version.Load()
	return &job.Data{
		Set: w.set,
		Book: func(context.Context) (book brake.Book) {
			if w.frozen.Load() {
				book.Unreadable = "the orders are corrupt"
			}
			return book
		},
		Deploy: func(ctx context.Context, _ deploy.Unit, request queue.Request) *deploy.Outcome {
			s := &started{request.ID, version, make(chan problem.List)}
			w.started <- s
			select {
			case problems := <-s.end:
				return &deploy.Outcome{Problems: problems}
			case <-ctx.Done():
				return &deploy.Outcome{Interrupted: true}
			}
		},
	}, nil
}

func (w *world) process(cfg job.Config) *job.Job {
	cfg.Store, cfg.Load, cfg.Now = func() state.Store { return w }, w.load, time.Now
	cfg.Log = slog.New(slog.NewTextHandler(w.Output(), nil))
	j := job.New(cfg)
	w.Cleanup(func() {
		j.Stop()
		j.Wait()
	})
	return j
}

func (w *world) add(environment, id string) {
	w.Helper()
	if err := (queue.Queue{Store: w}).Add(w.Context(), plan.Action{SaasFile: "saas-shop", Environment: environment, ID: id}, time.Now()); err != nil {
		w.Fatal(err)
	}
}

func (w *world) pass(j *job.Job) daemon.Outcome {
	defer synctest.Wait()
	return j.Begin().Tasks[0].Run(w.Context())
}

// want returns the deploys that have started since the last call.
func (w *world) want(count int) (all []*started) {
	w.Helper()
	synctest.Wait()
	for len(w.started) > 0 {
		all = append(all, <-w.started)
	}
	if len(all) != count {
		w.Fatalf("%d deploys have started, want %d", len(all), count)
	}
	return all
}

func (w *world) wantMetrics(j *job.Job, lines ...string) {
	w.Helper()
	synctest.Wait()
	metrics, reply := daemon.NewMetrics(daemon.Identity{}), httptest.NewRecorder()
	metrics.MustRegister(j)
	metrics.Handler(slog.Default()).ServeHTTP(reply, httptest.NewRequest("GET", "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(reply.Body.String(), line+"\n") {
			w.Errorf("no %s in:\n%s", line, reply.Body)
		}
	}
}

func TestDeploysRunSideBySideUpToTheBound(t *testing.T) {
	for atOnce := 1; atOnce <= 2; atOnce++ {
		inWorld(t, func(w *world) {
			w.add("stage", "a")
			w.add("production", "b")
			w.pass(w.process(job.Config{AtOnce: atOnce}))
			w.want(atOnce)[0].end <- nil
			w.want(2 - atOnce)
		})
	}
}

func TestChangesDuringADeployGetOneMoreWithNewData(t *testing.T) {
	inWorld(t, func(w *world) {
		j, other := w.process(job.Config{AtOnce: 5}), w.process(job.Config{AtOnce: 5})
		w.add("stage", "a")
		w.pass(j)
		first := w.want(1)[0]
		w.version.Store(1)
		w.add("stage", "b")
		w.add("stage", "c")
		time.Sleep(time.Hour)
		w.pass(j)
		w.pass(other)
		w.want(0)
		first.end <- nil
		second := w.want(1)[0]
		if second.id != "c" || second.version != 1 {
			w.Errorf("the second deploy is %+v", second)
		}

		// Data that was read a moment ago is still too old for a new request.
		w.version.Store(2)
		w.add("stage", "d")
		second.end <- nil
		third := w.want(1)[0]
		if third.version != 2 {
			w.Errorf("the third deploy is %+v", third)
		}
		third.end <- nil
		w.want(0)
		w.add("stage", "d")
		w.pass(j)
		w.pass(other)
		w.want(0)
		w.wantMetrics(other, `drover_deploy_queue{phase="waiting"} 0`)
	})
}

func TestAnInterruptedDeployIsResumedOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.process(job.Config{AtOnce: 1})
		w.add("stage", "a")
		w.pass(j)
		w.want(1)
		j.Stop()
		if j.Wait() {
			w.Error("an interrupted run counts as clean")
		}
		j = w.process(job.Config{AtOnce: 1})
		w.pass(j)
		w.want(1)[0].end <- nil
		w.pass(w.process(job.Config{AtOnce: 1}))
		w.want(0)
	})
}

func TestAFailureIsShownUntilASuccessAndNotRetried(t *testing.T) {
	const failed = `drover_deploy_failed{environment="stage",saas_file="saas-shop"} `
	inWorld(t, func(w *world) {
		j := w.process(job.Config{AtOnce: 1})
		w.add("stage", "a")
		w.pass(j)
		w.wantMetrics(j, `drover_deploy_queue{phase="running"} 1`)
		w.want(1)[0].end <- problem.List{{Message: "no"}}
		w.wantMetrics(j, failed+"1", `drover_deploys_total{environment="stage",result="failed",saas_file="saas-shop"} 1`)
		j = w.process(job.Config{AtOnce: 1})
		w.pass(j)
		w.want(0)
		w.wantMetrics(j, failed+"1")
		w.add("stage", "b")
		w.pass(j)
		w.want(1)[0].end <- nil
		w.wantMetrics(j, failed+"0")
	})
}

func TestAnOutageOfTheStoreDoesNotRepeatADeploy(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.process(job.Config{AtOnce: 1})
		w.add("stage", "a")
		w.pass(j)
		running := w.want(1)[0]
		w.down.Store(true)
		running.end <- nil
		synctest.Wait()
		if verdict := w.pass(j).Verdicts[j.Integrations()[0]]; verdict != daemon.Failed {
			w.Errorf("the pass's verdict is %v", verdict)
		}
		w.down.Store(false)
		w.pass(j)
		w.pass(w.process(job.Config{AtOnce: 1}))
		w.want(0)
	})
}

func TestABrakeHoldsADeployThatWaitedForASlot(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.process(job.Config{AtOnce: 1})
		w.add("stage", "a")
		w.add("production", "b")
		w.pass(j)
		w.frozen.Store(true)
		w.want(1)[0].end <- nil
		w.want(0)
		w.wantMetrics(j, `drover_deploy_queue{phase="held"} 1`)
		w.frozen.Store(false)
		w.pass(j)
		w.want(1)
	})
}

func TestOneShardRunsADeploy(t *testing.T) {
	for id := range 3 {
		inWorld(t, func(w *world) {
			cfg := job.Config{AtOnce: 1}
			cfg.Scope.Shard = shard.Shard{Count: 3, ID: id}
			w.add("stage", "a")
			w.pass(w.process(cfg))
			w.want(map[bool]int{true: 1}[cfg.Scope.Shard.Has("saas-shop")])
		})
	}
}

func TestARequestOutlivesItsEnvironmentByADay(t *testing.T) {
	inWorld(t, func(w *world) {
		j := w.process(job.Config{AtOnce: 1})
		w.add("gone", "a")
		w.pass(j)
		w.wantMetrics(j, `drover_deploy_queue{phase="held"} 1`)
		time.Sleep(24 * time.Hour)
		w.pass(j)
		w.wantMetrics(j, `drover_deploy_queue{phase="held"} 0`, `drover_deploys_total{environment="gone",result="dropped",saas_file="saas-shop"} 1`)
		w.want(0)
	})
}

func TestACorruptEntryStopsNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		if _, err := w.Put(w.Context(), "drover/deploy-queue/saas-shop/production", []byte("{"), ""); err != nil {
			w.Fatal(err)
		}
		w.add("stage", "a")
		if text := w.pass(w.process(job.Config{AtOnce: 1})).Problems.Text(); !strings.Contains(text, "saas-shop/production") {
			w.Errorf("the problems are %q", text)
		}
		w.want(1)
	})
}
