package plan

import (
	"maps"
	"slices"
	"time"

	"drover/internal/lib/problem"
)

// Plan is what to do about one saas file.
type Plan struct {
	// Records are written without a deploy.
	Records []Write
	// Deploys are sorted by environment.
	Deploys  []Deploy
	Waits    []Wait
	Problems problem.List
}

// Deploy is the work in one environment. At least one of its intents is set.
type Deploy struct {
	Environment string
	// Open was left by an earlier pass, and comes before Next.
	Open, Next *Intent
}

// Changes reports whether applying the plan would write anything.
func (p Plan) Changes() bool { return len(p.Records)+len(p.Deploys) > 0 }

// Starts reports whether the plan needs a way to start runs.
func (p Plan) Starts() bool {
	return slices.ContainsFunc(p.Deploys, func(d Deploy) bool { return d.Next != nil || !d.Open.Started })
}

// Decide makes the plan for one saas file.
func Decide(s Snapshot, now time.Time) Plan {
	var p Plan
	next := map[string]*Intent{}
	for _, w := range s.Watches {
		v := judge(w)
		write := Write{Key: w.Key, Old: w.Stored, New: v.value}
		if v.wait != nil {
			p.wait(w, *v.wait)
		}
		switch {
		case v.err != nil:
			p.Problems = append(p.Problems, problem.New(w.Target.Pos, "saas file "+s.File, "state %s: %v", w.Key, v.err))
		case v.value == "":
		case !v.fire || s.Init:
			p.Records = append(p.Records, write)
		case s.Frozen[w.Target.Environment] != nil:
			stop := s.Frozen[w.Target.Environment]
			p.wait(w, Wait{Reason: Frozen, Freeze: stop.Message, Until: stop.Until})
		case s.MissingPipeline != "":
			p.wait(w, Wait{Reason: PipelineMissing, Pipeline: s.MissingPipeline})
		default:
			env := w.Target.Environment
			if next[env] == nil {
				next[env] = &Intent{Sequence: s.Ledgers[env].Sequence + 1, Since: now.UTC(), Action: Action{
					Kind: KindStartPipeline, SaasFile: s.File, Environment: env, Reason: v.reason, Trigger: w.Trigger, Ref: v.ref,
				}}
			}
			next[env].Writes = append(next[env].Writes, write)
		}
	}
	if !s.Init {
		p.Deploys = deploys(s, next)
		p.warnOfHeld(s)
	}
	return p
}

// warnOfHeld names the held targets that a run deploys all the same, since it renders its whole environment.
func (p *Plan) warnOfHeld(s Snapshot) {
	for _, w := range s.Watches {
		env := w.Target.Environment
		if w.Config.Held && slices.ContainsFunc(p.Deploys, func(d Deploy) bool { return d.Environment == env }) {
			p.Problems = append(p.Problems, problem.Warn(w.Target.Pos, "saas file "+s.File,
				"the run in %s also deploys the change of %s, which its SLOs hold", env, w.Target))
		}
	}
}

func (p *Plan) wait(w Watch, wait Wait) {
	wait.Target, wait.Trigger = w.Target, w.Trigger
	p.Waits = append(p.Waits, wait)
}

func deploys(s Snapshot, next map[string]*Intent) []Deploy {
	environments := slices.AppendSeq(slices.Collect(maps.Keys(next)), maps.Keys(s.Ledgers))
	slices.Sort(environments)
	var list []Deploy
	for _, env := range slices.Compact(environments) {
		d := Deploy{Environment: env, Next: next[env]}
		if open := s.Ledgers[env].Open; open != nil && (open.Started || s.MissingPipeline == "" && s.Frozen[env] == nil) {
			d.Open = open
		}
		if d.Next != nil {
			d.Next.seal()
		}
		if d.Open != nil || d.Next != nil {
			list = append(list, d)
		}
	}
	return list
}
