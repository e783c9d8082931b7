package promotion

import (
	"context"
	"slices"

	"drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/policy/brake"
)

// maxTried bounds the earlier commits whose records are read for one subscriber.
const maxTried = 5

// decide reads a subscriber's facts, and gives it its status.
func (p *Pass) decide(ctx context.Context, s *Subscriber, channels []plan.Channel) {
	t := s.target
	facts := subscriber(t, channels)
	facts.Frozen = p.Book.Stops(brake.Promotions, t.Delivery(), p.Now)
	if last := plan.LastOpen(facts.Schedule, p.Now); !last.IsZero() {
		facts.WasFrozen = p.Book.Stops(brake.Promotions, t.Delivery(), last) != nil
	}
	if w, missing := facts.Unknown(); missing {
		s.take(facts, plan.Decision{Waits: []plan.Wait{w}})
		return
	}
	facts, stored, err := p.Records.recall(ctx, t, facts, p.Now)
	if err != nil {
		s.take(facts, plan.Decision{Waits: []plan.Wait{unknown(err)}})
		return
	}
	s.stored, s.memory = stored, facts.Memory

	d := plan.Decide(facts, p.Now)
	if d.Unproven() {
		d = p.lookBehind(ctx, t, facts, d)
	}
	if d.Moves(facts) {
		d.Waits = p.breaches(ctx, t, d.Ref)
	}
	s.take(facts, d)
}

func unknown(err error) plan.Wait { return plan.Wait{Reason: plan.Unknown, Message: err.Error()} }

// lookBehind finds the newest commit that has soaked, where the publishers' own has not. Only this asks Git for history.
func (p *Pass) lookBehind(ctx context.Context, t *saas.Target, facts plan.Subscriber, head plan.Decision) plan.Decision {
	commits := facts.Since(facts.Ref)
	if len(commits) < 2 {
		return head
	}
	var err error
	facts.History, err = history(ctx, p.Source, t, append(commits, facts.Ref))
	if err != nil {
		head.Waits = append(head.Waits, unknown(err))
		return head
	}
	head = plan.Decide(facts, p.Now)
	if !head.Unproven() {
		return head
	}
	earlier := facts.Earlier(p.Now)
	for _, commit := range earlier[:min(len(earlier), maxTried)] {
		then := facts
		then.Channels = p.Records.channelsAt(ctx, p.Set, t, commit)
		d := plan.Decide(then, p.Now)
		isKept := slices.ContainsFunc(d.Waits, func(w plan.Wait) bool { return w.Reason == plan.Kept })
		if !d.Unproven() && !isKept {
			return d
		}
	}
	return head
}

func history(ctx context.Context, from *source.Source, t *saas.Target, commits []string) (plan.History, error) {
	parents, err := from.Parents(ctx, t, commits)
	return plan.NewHistory(parents), err
}

func (p *Pass) breaches(ctx context.Context, t *saas.Target, commit string) (waits []plan.Wait) {
	breaches, err := p.SLOs.ForPromotion(ctx, t, commit)
	if err != nil {
		return []plan.Wait{unknown(err)}
	}
	for _, breach := range breaches {
		waits = append(waits, plan.Wait{Reason: plan.Breached, Message: breach.String(), Breach: &breach})
	}
	return waits
}

// remember stores what the pass has seen and is about to offer. A subscriber for which that fails is not edited.
func (p *Pass) remember(ctx context.Context, s *Subscriber) {
	if s.stored == nil {
		return
	}
	if s.Status == Planned {
		s.memory = s.memory.Offer(s.To)
	}
	if err := p.Records.remember(ctx, s.stored, s.memory); err != nil {
		s.Status, s.Waits = Waiting, append(s.Waits, unknown(err))
	}
}
