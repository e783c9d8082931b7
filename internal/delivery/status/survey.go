package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/delivery/deploy"
	"drover/internal/delivery/promotion"
	promotionplan "drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/queue"
	"drover/internal/delivery/record"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/delivery/trigger"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/runtime/state"
)

const sideBySide = 32

// Filter narrows the targets. An empty field lets all pass.
type Filter struct {
	SaasFiles, Apps, Environments, Clusters, Namespaces []string
}

// unit is the targets of one saas file in one environment.
type unit struct {
	file        *saas.File
	environment string
	targets     []*Target
}

type unitName struct{ file, environment string }

// Survey gathers what is known of some targets. Call ReadRecords once their wanted commits are in.
type Survey struct {
	set      *saas.Set
	now      time.Time
	units    []*unit
	byName   map[unitName]*unit
	targets  []*Target
	problems problem.List
}

// NewSurvey selects the targets. A name in the filter that nothing has is an error.
func NewSurvey(set *saas.Set, filter Filter, now time.Time) *Survey {
	s := &Survey{set: set, now: now, byName: map[unitName]*unit{}, problems: slices.Clone(set.Problems)}
	var all []*Target
	var files []string
	for _, f := range set.Files {
		files = append(files, f.Name)
		if len(filter.SaasFiles) == 0 || slices.Contains(filter.SaasFiles, f.Name) {
			s.problems = append(s.problems, f.Problems...)
		}
		if f.Problems.Failed() {
			continue
		}
		for _, t := range f.Targets {
			all = append(all, newTarget(t))
		}
	}
	s.targets = slices.Clone(all)
	s.narrow("saas file", filter.SaasFiles, files, all, func(t *Target) string { return t.SaasFile })
	s.narrow("app", filter.Apps, nil, all, func(t *Target) string { return t.App })
	s.narrow("environment", filter.Environments, nil, all, func(t *Target) string { return t.Environment })
	s.narrow("cluster", filter.Clusters, nil, all, func(t *Target) string { return t.Cluster })
	s.narrow("namespace", filter.Namespaces, nil, all, func(t *Target) string { return t.Namespace })
	for _, t := range s.targets {
		name := unitName{t.SaasFile, t.Environment}
		if s.byName[name] == nil {
			s.byName[name] = &unit{file: t.source.File, environment: t.Environment}
			s.units = append(s.units, s.byName[name])
		}
		s.byName[name].targets = append(s.byName[name].targets, t)
	}
	return s
}

// narrow keeps the targets with a wanted name. known are names that exist even without a target.
func (s *Survey) narrow(noun string, wanted, known []string, all []*Target, nameOf func(*Target) string) {
	if len(wanted) == 0 {
		return
	}
	for _, t := range all {
		known = append(known, nameOf(t))
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			s.problems = append(s.problems, problem.New(problem.Pos{}, "", "no target's %s is named %q%s", noun, name, problem.Hint(name, known)))
		}
	}
	s.targets = slices.DeleteFunc(s.targets, func(t *Target) bool { return !slices.Contains(wanted, nameOf(t)) })
}

// Files returns those that have a selected target.
func (s *Survey) Files() (files []*saas.File) {
	for _, u := range s.units {
		if !slices.Contains(files, u.file) {
			files = append(files, u.file)
		}
	}
	return files
}

// Subscribes reports whether a selected target is promoted automatically.
func (s *Survey) Subscribes() bool {
	return slices.ContainsFunc(s.targets, func(t *Target) bool { return t.source.Promotion.IsAuto() })
}

// in returns the selected targets of a unit that a deploy covers.
func (s *Survey) in(file, environment string) []*Target {
	u := s.byName[unitName{file, environment}]
	if u == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(u.targets), (*Target).disabled)
}

// find leaves the position out of the comparison, since a result may be of earlier data.
func (s *Survey) find(name plan.Target) []*Target {
	return slices.DeleteFunc(s.in(name.SaasFile, name.Environment), func(t *Target) bool {
		name.Pos = t.Pos
		return t.Target != name
	})
}

// Resolve asks the repositories which commits the branches stand for.
func (s *Survey) Resolve(ctx context.Context, from *source.Source) {
	failures := make([]error, len(s.targets))
	parallel.Each(sideBySide, s.targets, func(i int, t *Target) {
		if t.Wanted == "" && !t.disabled() && !t.source.Delete {
			t.Wanted, failures[i] = from.Commit(ctx, t.source)
		}
	})
	for i, t := range s.targets {
		if failures[i] != nil {
			// In the triggers' words, so that it is said once.
			s.problems = append(s.problems, problem.New(t.Pos, "saas file "+t.SaasFile, "%v", failures[i]))
		}
	}
}

// TakeTriggers adds the waits of a pass, the deploys that it has not started, and the commits that it saw.
func (s *Survey) TakeTriggers(r *trigger.Result) {
	for _, f := range r.Files {
		for _, seen := range f.Heads {
			for _, t := range s.find(seen.Target) {
				if t.Wanted == "" && t.Ref == seen.Ref {
					t.Wanted = seen.Commit
				}
			}
		}
		for _, w := range f.Waits {
			for _, t := range s.find(w.Target) {
				t.add(Wait{Trigger, string(w.Reason), w.Text(), w.Until})
			}
		}
		for _, run := range f.Runs {
			s.takeRun(run)
		}
	}
}

func (s *Survey) takeRun(run *trigger.Run) {
	if run.Status != trigger.Planned && run.Status != trigger.Failed {
		return
	}
	for _, t := range s.in(run.SaasFile, run.Environment) {
		t.wait(Trigger, "due", fmt.Sprintf("a deploy is due for %s, and has not started", run.Trigger))
	}
}

// TakePromotions adds the waits of a pass, and the promotions that are not in the data yet.
func (s *Survey) TakePromotions(r *promotion.Result) {
	for _, sub := range r.Subscribers {
		name := plan.Target{
			SaasFile: sub.SaasFile, Template: sub.Template, Name: sub.Name,
			Cluster: sub.Cluster, Namespace: sub.Namespace, Environment: sub.Environment,
		}
		for _, t := range s.find(name) {
			// A ref that has moved since the pass has left its waits behind.
			if t.Ref != sub.From {
				continue
			}
			t.takePromotion(sub)
			for _, w := range sub.Waits {
				if w.Reason == promotionplan.Unknown {
					s.problems = append(s.problems, problem.New(t.Pos, "target "+t.String(), "%s", w.Message))
				}
			}
		}
	}
}

func (t *Target) takePromotion(sub *promotion.Subscriber) {
	if sub.To != sub.From {
		t.Next = sub.To
	}
	for _, w := range sub.Waits {
		t.add(Wait{Promotion, string(w.Reason), w.Message, w.Until})
	}
	switch sub.Status {
	case promotion.Planned:
		t.wait(Promotion, "due", fmt.Sprintf("%.7s is due, and its ref has not moved", sub.To))
	case promotion.Done, promotion.Requested:
		t.wait(Promotion, "requested", strings.TrimSpace(fmt.Sprintf("%.7s is requested, and not in the data yet %s", sub.To, sub.URL)))
	case promotion.Failed:
		t.wait(Promotion, "failed", fmt.Sprintf("its ref could not be moved to %.7s", sub.To))
	}
}

// ReadRecords sets each target's status, and adds the deploys that are queued.
func (s *Survey) ReadRecords(ctx context.Context, store state.Store) {
	failures := make([]error, len(s.units))
	parallel.Each(sideBySide, s.units, func(i int, u *unit) {
		failures[i] = errors.Join(s.readRecord(ctx, store, u), s.readQueue(ctx, store, u))
	})
	for i, u := range s.units {
		for _, p := range problem.Of(failures[i]) {
			s.problems = append(s.problems, problem.New(u.file.Pos, "saas file "+u.file.Name, "%s", p.Message))
		}
	}
}

func (s *Survey) readRecord(ctx context.Context, store state.Store, u *unit) error {
	stored, err := record.Load(ctx, store, u.file.Name, u.environment)
	for _, t := range u.targets {
		t.take(stored.Of(t.source), s.now)
		if err != nil && t.Status == Unknown {
			t.Note = "its record cannot be read"
		}
	}
	return err
}

func (s *Survey) readQueue(ctx context.Context, store state.Store, u *unit) error {
	entry, err := queue.Queue{Store: store}.Read(ctx, queue.Key{SaasFile: u.file.Name, Environment: u.environment})
	if err != nil {
		return err
	}
	for _, t := range s.in(u.file.Name, u.environment) {
		// A record shows a deploy only once it has rendered, and not that the queue will take it up again.
		if r := entry.Running; r != nil && t.Status != Deploying {
			t.wait(Deploy, "running", fmt.Sprintf("a deploy for %s has left the queue, and has not ended", r.Trigger))
		}
		if r := entry.Waiting; r != nil {
			t.wait(Deploy, "queued", fmt.Sprintf("a deploy for %s has been queued since %s", r.Trigger, timetext.When(r.Since)))
		}
	}
	return nil
}

// AskGate adds why a subscriber may not get its wanted commit. Without a record, it may have got it long ago.
func (s *Survey) AskGate(ctx context.Context, records promotion.Records, from *source.Source) {
	parallel.Each(sideBySide, s.targets, func(_ int, t *Target) {
		if len(t.Subscribe) == 0 || t.Status != Behind || t.Wanted == "" || t.Wanted == t.runs() {
			return
		}
		if why := records.Gate(ctx, s.set, from, t.source, t.Wanted, s.now); why != "" {
			t.wait(Deploy, "gate", why)
		}
	})
}

// Compare looks at the clusters. A target that is being deployed is left out, since its objects are changing.
func (s *Survey) Compare(ctx context.Context, engine *deploy.Engine) {
	problems := make([]problem.List, len(s.units))
	parallel.Each(engine.Workers, s.units, func(i int, u *unit) {
		problems[i] = s.compare(ctx, engine, u)
	})
	s.problems = append(s.problems, slices.Concat(problems...)...)
}

func (s *Survey) compare(ctx context.Context, engine *deploy.Engine, u *unit) problem.List {
	if slices.ContainsFunc(u.targets, func(t *Target) bool { return t.Status == Deploying }) {
		return nil
	}
	drifts, problems := engine.Drift(ctx, deploy.Unit{File: u.file, Environment: u.environment})
	for _, t := range u.targets {
		t.Drift = drifts[t.source]
		if t.Drift != nil && len(t.Drift.Objects) > 0 && slices.Contains([]Status{Current, Deployed, Deleted}, t.Status) {
			t.Status = Drifted
		}
	}
	return problems
}

// Result returns the targets that have one of these statuses, or all.
func (s *Survey) Result(statuses ...Status) *Result {
	r := &Result{At: s.now.UTC(), Targets: []*Target{}, Summary: map[Status]int{}, Problems: s.problems.Sorted()}
	for _, t := range s.targets {
		if len(statuses) == 0 || slices.Contains(statuses, t.Status) {
			r.Targets = append(r.Targets, t)
			r.Summary[t.Status]++
		}
	}
	return r
}
