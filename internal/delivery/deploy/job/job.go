// Package job is the daemon's deploys job. A pass only looks at the queue: the deploys run beside the passes, and outlast them.
package job

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"drover/internal/delivery/manifest"
	"drover/internal/delivery/queue"
	"drover/internal/delivery/trigger"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/state"
)

// Name is the job's name in --jobs and in logs.
const Name = "deploys"

const readsAtOnce = 32

// Config describes the job.
type Config struct {
	// Store is called only once a pass has begun.
	Store func() state.Store
	// Load reads the data anew.
	Load func(context.Context) (*Data, error)
	// Scope says which saas files are this process's.
	Scope trigger.Scope
	// AtOnce bounds the deploys that run side by side.
	AtOnce int
	DryRun bool
	Now    func() time.Time
	Log    *slog.Logger
}

// Job works through the queue. It is safe for concurrent use.
type Job struct {
	cfg Config
	// life ends with Stop.
	life    context.Context
	stop    context.CancelFunc
	slots   chan struct{}
	workers sync.WaitGroup
	data    latestData

	mu    sync.Mutex
	lanes map[queue.Key]*lane
}

// lane is what the process knows of one key. Job.mu guards all but the last three fields, which are its worker's.
type lane struct {
	// busy is set while the lane has a worker, and woken if that must look again before it ends.
	busy, woken bool
	phase       phase
	// failed is set if the last deploy failed, and stuck if an error keeps the next from starting or ending.
	failed, stuck bool
	ended         map[result]int

	// unsaved is a result that the store has not taken yet.
	unsaved  *queue.Result
	told     string
	problems daemon.Lasting
}

// New returns a job that runs nothing yet. The caller must Stop it.
func New(cfg Config) *Job {
	cfg.Log = cfg.Log.With("job", Name)
	j := &Job{cfg: cfg, slots: make(chan struct{}, cfg.AtOnce), lanes: map[queue.Key]*lane{}, data: latestData{load: cfg.Load}}
	j.life, j.stop = context.WithCancel(context.Background())
	return j
}

// Integrations returns the job's values of the integration label.
func (*Job) Integrations() []string { return []string{manifest.Integration} }

// Begin returns the work of one pass.
func (j *Job) Begin() daemon.Work {
	return daemon.Work{Tasks: []daemon.Task{{Key: "queue", Integrations: j.Integrations(), Run: j.scan}}}
}

func (j *Job) queue() queue.Queue { return queue.Queue{Store: j.cfg.Store()} }

// scan finds the requests of other processes, and those that were held or interrupted.
func (j *Job) scan(ctx context.Context) daemon.Outcome {
	keys, err := j.queue().Keys(ctx)
	errs := make([]error, len(keys))
	parallel.Each(readsAtOnce, keys, func(i int, key queue.Key) {
		if j.cfg.Scope.Names(key.SaasFile) {
			errs[i] = j.look(ctx, key)
		}
	})
	var problems problem.List
	for _, err := range append(errs, err) {
		if err != nil {
			problems = append(problems, problem.New(problem.Pos{}, "the queue of deploys", "%v", err))
		}
	}
	verdict := daemon.OK
	if problems.Failed() || j.anyLane(func(l *lane) bool { return l.stuck }) {
		verdict = daemon.Failed
	}
	return daemon.Outcome{Blind: err != nil, Problems: problems, Verdicts: map[string]daemon.Verdict{manifest.Integration: verdict}}
}

func (j *Job) look(ctx context.Context, key queue.Key) error {
	entry, err := j.queue().Read(ctx, key)
	if err != nil {
		return err
	}
	unsettled := false
	j.change(key, func(l *lane) {
		if !l.busy {
			l.failed = entry.Last != nil && entry.Last.Failed
			unsettled = l.phase != idle || l.stuck
		}
	})
	if entry.Due() != nil || unsettled {
		j.Wake(key)
	}
	return nil
}

// Wake has a key's request taken up, without waiting for a pass. It does not block.
func (j *Job) Wake(key queue.Key) {
	j.change(key, func(l *lane) {
		l.woken = true
		if !l.busy {
			l.busy = true
			j.workers.Go(func() { j.work(key, l) })
		}
	})
}

// work is the one worker of a lane.
func (j *Job) work(key queue.Key, l *lane) {
	w := &worker{Job: j, key: key, lane: l, log: j.cfg.Log.With("saas_file", key.SaasFile, "environment", key.Environment)}
	for again := true; again; {
		j.change(key, func(l *lane) { l.woken = false })
		more, err := w.next(j.life)
		if j.life.Err() == nil {
			w.report(err)
		}
		j.change(key, func(l *lane) {
			again = (more || l.woken) && j.life.Err() == nil
			l.busy = again
		})
	}
}

func (j *Job) change(key queue.Key, edit func(*lane)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.lanes[key] == nil {
		j.lanes[key] = &lane{ended: map[result]int{}}
	}
	edit(j.lanes[key])
}

func (j *Job) anyLane(is func(*lane) bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, l := range j.lanes {
		if is(l) {
			return true
		}
	}
	return false
}

// Wait returns once no deploy runs or can start, and reports whether none has failed or is stuck. No pass may be under way.
func (j *Job) Wait() (clean bool) {
	j.workers.Wait()
	return j.life.Err() == nil && !j.anyLane(func(l *lane) bool { return l.stuck || l.ended[failed] > 0 })
}

// Stop interrupts the deploys, which stay in the queue. Wait tells when they have returned.
func (j *Job) Stop() { j.stop() }
