package trigger

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"drover/internal/delivery/saas"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

// lockTTL is renewed before each step, so it need only outlast one request with its retries.
const lockTTL = 5 * time.Minute

// filePass is one pass over one saas file.
type filePass struct {
	*Engine
	in       Input
	file     *saas.File
	launcher Launcher
	snapshot plan.Snapshot
	result   *FileResult

	askedRegistry atomic.Bool
}

// File makes a pass over one saas file. The caller has checked the store. It is safe for concurrent use.
func (e *Engine) File(ctx context.Context, in Input, file *saas.File, apply bool) *FileResult {
	p := &filePass{Engine: e, in: in, file: file, result: &FileResult{Name: file.Name, At: e.Now(), Invalid: file.AllProblems()}}
	if file.Problems.Failed() {
		return p.result
	}
	p.launcher = e.launcherOf(in, file)
	if err := p.run(ctx, apply); err != nil {
		p.fail(file.Pos, err)
	}
	return p.result
}

func (p *filePass) subject() string { return "saas file " + p.file.Name }

func (p *filePass) fail(at problem.Pos, err error) {
	p.result.Problems = append(p.result.Problems, problem.New(at, p.subject(), "%v", err))
}

func (p *filePass) run(ctx context.Context, apply bool) error {
	if err := p.observe(ctx, apply); err != nil {
		return err
	}
	decided := plan.Decide(p.snapshot, p.Now())
	var unusable error
	if decided.Starts() {
		p.snapshot.MissingPipeline, unusable = p.launcher.Check(ctx)
		if p.snapshot.MissingPipeline != "" {
			p.result.Problems = append(p.result.Problems, problem.Warn(p.file.Pos, p.subject(),
				"Pipeline %s does not exist; its deploys start once it does", p.snapshot.MissingPipeline))
			decided = plan.Decide(p.snapshot, p.Now())
		}
	}
	p.result.Waits = decided.Waits
	for _, w := range p.snapshot.Watches {
		if w.Commit != "" {
			p.result.Heads = append(p.result.Heads, Head{w.Target, w.Ref, w.Commit})
		}
	}
	p.result.Problems = append(p.result.Problems, decided.Problems...)
	if !apply || unusable != nil {
		for _, d := range decided.Deploys {
			p.list(d)
		}
	}
	switch {
	case !apply:
		p.result.Recorded = len(decided.Records)
	case unusable == nil && decided.Changes():
		return p.apply(ctx)
	}
	return unusable
}

// list adds the runs of a deploy to the result.
func (p *filePass) list(d plan.Deploy) (open, next *Run) {
	if d.Open != nil {
		open = &Run{Action: d.Open.Action, Status: Planned, Resumed: true}
		p.result.Runs = append(p.result.Runs, open)
	}
	if d.Next != nil {
		next = &Run{Action: d.Next.Action, Status: Planned}
		p.result.Runs = append(p.result.Runs, next)
	}
	return open, next
}

func (p *filePass) apply(ctx context.Context) error {
	lock, err := state.Acquire(ctx, p.Store, "triggers/"+p.file.Name, state.LockOptions{TTL: lockTTL, Wait: p.LockWait, Now: p.Now})
	if err != nil {
		_, p.result.Locked = errors.AsType[*state.HeldError](err)
		return err
	}
	// A lock that cannot be released expires.
	defer func() { _ = lock.Release(ctx) }()
	ledgers, err := p.refresh(ctx)
	if err != nil {
		return err
	}
	decided := plan.Decide(p.snapshot, p.Now())
	// Records come first: if a new target's deploy started and its missing image were not noted, the image would pass
	// for a first sighting.
	for _, w := range decided.Records {
		if err := write(ctx, p.Store, w); err != nil {
			return err
		}
		p.result.Recorded++
	}
	f := &firing{store: p.Store, lock: lock, ledgers: ledgers, launcher: p.launcher, now: p.Now}
	for _, d := range decided.Deploys {
		open, next := p.list(d)
		if err := f.deploy(ctx, d, open, next); err != nil {
			p.result.Problems = append(p.result.Problems, problem.New(p.file.Pos, p.subject(), "deploy to %s: %v", d.Environment, err))
		}
	}
	return nil
}

// refresh reads the state again under the lock. A key that has moved meanwhile is left to the next pass,
// as whoever moved it may have had newer facts.
func (p *filePass) refresh(ctx context.Context) (*ledgers, error) {
	ledgers, err := readLedgers(ctx, p.Store, p.file.Name)
	if err != nil {
		return nil, err
	}
	p.snapshot.Ledgers = ledgers.byEnv
	p.eachWatch(func(_ int, w *plan.Watch) error {
		stored, err := p.stored(ctx, w)
		w.Unknown = stored != w.Stored
		return err
	})
	return ledgers, nil
}
