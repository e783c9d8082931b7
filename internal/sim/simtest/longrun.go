package simtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade"
)

// calmLimit is how long a fleet has to arrive once its scenario is over.
const calmLimit = 21 * day

// Tally counts what happened in a long run.
type Tally struct {
	// Upgrades are those of clusters, node pools and add-ons that finished.
	Passes, Upgrades, Failures, Withdrawals int
	Releases, Orders, Slips, Kills          int
}

// Add counts another run in.
func (t *Tally) Add(o Tally) {
	t.Passes += o.Passes
	t.Upgrades += o.Upgrades
	t.Failures += o.Failures
	t.Withdrawals += o.Withdrawals
	t.Releases += o.Releases
	t.Orders += o.Orders
	t.Slips += o.Slips
	t.Kills += o.Kills
}

// LongRun plays a long scenario with its storms, and leaves out the passes of quiet stretches.
type LongRun struct {
	*World
	pacer  *pacer
	dice   generator
	passes int
}

// NewLongRun is like NewWorld. Half of the seeds keep facts from pass to pass, as the service does.
func NewLongRun(ctx context.Context, s *Scenario, dir string) (*LongRun, error) {
	w, err := NewWorld(ctx, s, dir)
	if err != nil {
		return nil, err
	}
	if s.Seed%4 >= 2 {
		w.Reconciler.Cache = upgrade.NewCache(6 * time.Hour)
	}
	return &LongRun{World: w, pacer: newPacer(w), dice: generator{rand.New(rand.NewPCG(s.Seed, 10))}}, nil
}

// Play moves the clock on by d, which is a multiple of Interval, and returns the rules that were broken so far.
func (s *LongRun) Play(ctx context.Context, d time.Duration) []Finding {
	for end := s.Sim.Now().Add(d); s.Sim.Now().Before(end) && ctx.Err() == nil; {
		now := s.Sim.Now()
		if s.pacer.due(now) {
			s.visit(ctx)
		}
		s.Sim.Advance(now.Add(Interval).Sub(s.Sim.Now()))
	}
	return Check(s.Scenario, s.Record())
}

// Finish makes a pass in every Interval until the fleet has arrived, and returns all findings.
func (s *LongRun) Finish(ctx context.Context) []Finding {
	for end := s.Sim.Now().Add(calmLimit); ctx.Err() == nil && s.Sim.Now().Before(end); {
		if len(s.pending) == 0 && Outstanding(s.Scenario, s.Record()) == nil {
			break
		}
		for range day / Interval {
			next := s.Sim.Now().Add(Interval)
			s.visit(ctx)
			s.Sim.Advance(next.Sub(s.Sim.Now()))
		}
	}
	if len(s.pending) > 0 {
		s.note(fmt.Errorf("the order %+v was not given", s.pending[0]))
	}
	record := s.Record()
	return append(Check(s.Scenario, record), Outstanding(s.Scenario, record)...)
}

// visit makes a pass. Another follows within minutes where a webhook is pending, and for some bookings, which it can still withdraw.
func (s *LongRun) visit(ctx context.Context) {
	began, logged := s.Sim.Now(), s.Sim.EventCount()
	s.weather(ctx)
	s.countedPass(ctx)
	if s.sources.pendingAt(began) || s.Sim.EventCount() > logged && s.dice.oneIn(4) {
		s.Sim.Advance(began.Add(6 * time.Minute).Sub(s.Sim.Now()))
		s.weather(ctx)
		s.countedPass(ctx)
	}
}

func (s *LongRun) countedPass(ctx context.Context) {
	s.passes++
	s.pass(ctx)
}

// weather sets the faults of the moment. In a storm, it may put a pass that goes wrong before the next.
func (s *LongRun) weather(ctx context.Context) {
	if now := s.Sim.Now(); !s.Scenario.stormy(now, now) {
		s.Sim.ClearFaults()
		return
	}
	s.Sim.SetFaults(s.dice.stormFaults())
	if s.dice.oneIn(2) {
		return
	}
	s.prepare(ctx)
	s.passes++
	if s.dice.oneIn(4) {
		s.loseStore(ctx, s.dice.IntN(30))
	} else {
		s.Kill(ctx, 1+s.dice.IntN(70), s.dice.oneIn(2))
	}
	s.Sim.Advance(lockExpiry)
}

// loseStore makes a pass whose store goes down after so many operations, while the providers go on answering.
func (s *LongRun) loseStore(ctx context.Context, after int) {
	down, _ := KillAt(after+1, false)
	s.Intercepted(func(op Op, do func() error) error {
		if op.Request != nil {
			return do()
		}
		var err error
		if down(op, func() error { err = do(); return nil }) != nil {
			return errors.New("the store is down")
		}
		return err
	}).Apply(ctx, s.Input)
	s.lapses = append(s.lapses, s.Sim.Now())
}

// Tally counts what has happened so far.
func (s *LongRun) Tally() Tally {
	now, kinds := s.Sim.Now(), map[ocmsim.EventKind]int{}
	for _, e := range s.Sim.Events() {
		kinds[e.Kind]++
	}
	t := Tally{
		Passes: s.passes, Upgrades: kinds[ocmsim.Finished], Failures: kinds[ocmsim.Failed], Withdrawals: kinds[ocmsim.Cancelled],
		Releases: len(released(s.Scenario.Releases, now)) - len(released(s.Scenario.Releases, time.Time{})), Orders: len(s.given), Kills: len(s.kills),
	}
	for _, slip := range s.Scenario.Slips {
		if slip.From.Before(now) {
			t.Slips++
		}
	}
	return t
}
