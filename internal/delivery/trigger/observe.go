package trigger

import (
	"context"
	"errors"
	"strings"

	"drover/internal/client/registry"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/lib/pyjson"
	"drover/internal/policy/brake"
)

const watchesAtOnce = 32

// observe fills the snapshot. What cannot be read fails its own watch alone.
func (p *filePass) observe(ctx context.Context, apply bool) error {
	ledgers, err := readLedgers(ctx, p.Store, p.file.Name)
	if err != nil {
		return err
	}
	p.snapshot = plan.Snapshot{File: p.file.Name, Ledgers: ledgers.byEnv, Init: p.Init}
	p.observeBrakes(ctx, apply)
	targets := p.watch()
	p.eachWatch(func(i int, w *plan.Watch) (err error) {
		w.Stored, err = p.stored(ctx, w)
		if err != nil {
			return err
		}
		switch t := targets[i]; w.Trigger {
		case plan.Configs:
			return p.observeConfig(ctx, w, t)
		case plan.MovingCommits:
			w.Commit, err = p.in.Source.Commit(ctx, t)
			w.Unanswered = err != nil && !p.Init
			return err
		case plan.Images:
			err = p.observeImages(ctx, w, t)
			w.Unanswered = err != nil
			return err
		default:
			err = p.observeJob(ctx, w, t)
			w.Unanswered = err != nil && !p.Init
			return err
		}
	})
	for i, t := range targets {
		w := &p.snapshot.Watches[i]
		// The key of an unanswered watch was read, so it can still be noted as new.
		w.Unknown = w.Unknown && !w.Unanswered
		if w.Commit == "" {
			continue
		}
		if warning := p.in.Source.RefWarning(ctx, t); warning != "" {
			p.result.Problems = append(p.result.Problems, problem.Warn(t.Pos, p.subject(), "%s", warning))
		}
	}
	if p.askedRegistry.Load() {
		if warning := p.in.Source.ImageWarning(ctx, p.file); warning != "" {
			p.result.Problems = append(p.result.Problems, problem.Warn(p.file.Pos, p.subject(), "authentication.image: %s", warning))
		}
	}
	return nil
}

// observeBrakes freezes a whole environment for any of its targets, since one run deploys them all.
func (p *filePass) observeBrakes(ctx context.Context, apply bool) {
	book, problems := p.in.Book(ctx, p.Store, apply)
	p.result.Problems = append(p.result.Problems, problems...)
	p.snapshot.Frozen = map[string]*brake.Stop{}
	for _, t := range p.file.Targets {
		if stop := book.Stops(brake.Triggers, t.Delivery(), p.Now()); stop != nil && !t.Disable {
			p.snapshot.Frozen[t.Environment()] = stop
		}
	}
}

// watch lists the file's watches in the snapshot, and returns the target of each.
func (p *filePass) watch() (targets []*saas.Target) {
	for _, trigger := range p.Scope.Selected() {
		// Of targets that share a key the last owns it. Otherwise they would overwrite each other, and fire for ever.
		owners := map[string]*saas.Target{}
		for _, t := range p.file.Targets {
			owners[keyOf(trigger, t)] = t
		}
		for _, t := range p.file.Targets {
			key := keyOf(trigger, t)
			if key == "" || owners[key] != t || t.Held() {
				continue
			}
			targets = append(targets, t)
			p.snapshot.Watches = append(p.snapshot.Watches, plan.Watch{
				Trigger: trigger, Key: trigger.Integration() + "/" + key, URL: t.Template.URL, Ref: t.Ref,
				Target: plan.Target{
					Pos: t.Pos, SaasFile: p.file.Name, Template: t.Template.Name, Name: t.Name,
					Cluster: t.Namespace.Cluster.Name, Namespace: t.Namespace.Name, Environment: t.Namespace.Environment.Name,
				},
			})
		}
	}
	return targets
}

// keyOf returns a target's key in a trigger's state, or "" if the trigger does not watch it.
func keyOf(trigger plan.Trigger, t *saas.Target) string {
	switch {
	case t.Disable:
	case trigger == plan.Configs:
		return t.ConfigKey()
	case trigger == plan.Images && len(t.Images) > 0:
		return t.Base() + "/" + strings.Join(t.Repositories(), "/")
	case trigger == plan.UpstreamJobs && t.Upstream != nil:
		return t.Base() + "/" + t.Upstream.Instance.Name + "/" + t.Upstream.Name
	case trigger == plan.MovingCommits && !t.Pinned() && t.Upstream == nil && len(t.Images) == 0:
		return t.Base() + "/" + t.Ref
	}
	return ""
}

// eachWatch visits the watches side by side. One whose visit fails becomes unknown.
func (p *filePass) eachWatch(visit func(int, *plan.Watch) error) {
	watches := p.snapshot.Watches
	errs := make([]error, len(watches))
	parallel.Each(watchesAtOnce, watches, func(i int, w plan.Watch) {
		if !w.Unknown {
			errs[i] = visit(i, &watches[i])
		}
	})
	// A repository that is down is said once for the file, not once for each of its targets.
	said := map[string]bool{}
	for i, err := range errs {
		if err == nil {
			continue
		}
		watches[i].Unknown = true
		if !said[err.Error()] {
			said[err.Error()] = true
			p.fail(watches[i].Target.Pos, err)
		}
	}
}

func (p *filePass) stored(ctx context.Context, w *plan.Watch) (string, error) {
	value, _, err := readValue(ctx, p.Store, w.Key)
	return plan.After(p.snapshot.Ledgers, w.Target.Environment, w.Key, value), err
}

func (p *filePass) observeConfig(ctx context.Context, w *plan.Watch, t *saas.Target) (err error) {
	if w.Stored != "" {
		w.Config.Same, err = t.SameConfig([]byte(w.Stored))
		if err != nil || w.Config.Same {
			return err
		}
	}
	document, err := t.ConfigJSON()
	w.Config = plan.Config{Document: string(document), DataURL: p.in.DataURL, Auto: t.Promotion.IsAuto()}
	if err != nil || p.Init || p.snapshot.Frozen[t.Environment()] != nil {
		return err
	}
	w.Config.Breaches, err = p.in.SLOs.ForConfig(ctx, t)
	w.Config.Held = err != nil || len(w.Config.Breaches) > 0
	return err
}

func (p *filePass) observeImages(ctx context.Context, w *plan.Watch, t *saas.Target) (err error) {
	w.Commit, err = p.in.Source.Commit(ctx, t)
	if err != nil {
		return err
	}
	w.Tag = w.Commit[:min(t.HashLength(), len(w.Commit))]
	if w.Stored == plan.Quoted(w.Tag) {
		return nil
	}
	p.askedRegistry.Store(true)
	for _, repository := range t.Repositories() {
		image := repository + ":" + w.Tag
		w.Images = append(w.Images, image)
		if _, err := p.in.Source.Image(ctx, p.file, image); errors.Is(err, registry.ErrNotFound) {
			w.Missing = append(w.Missing, image)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *filePass) observeJob(ctx context.Context, w *plan.Watch, t *saas.Target) error {
	build, err := p.in.Source.Build(ctx, t.Upstream)
	w.Job = plan.Job{
		Name: t.Upstream.Name, URL: t.Upstream.Instance.ServerURL + "/job/" + t.Upstream.Name,
		Built: len(build.Record) > 0, Number: build.Number, Result: build.Result, Commit: build.Commit,
	}
	if err != nil || !w.Job.Built {
		return err
	}
	record, err := pyjson.Unmarshal(build.Record)
	if err != nil {
		return err
	}
	text, err := pyjson.Marshal(record)
	w.Job.Record = string(text)
	return err
}
