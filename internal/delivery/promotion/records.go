// Package promotion carries commits from the targets that publish a channel to those that subscribe to it.
package promotion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/lib/pyjson"
	"drover/internal/runtime/state"
)

const (
	recordPrefix = "openshift-saas-deploy/promotions_v2/"
	parentType   = "parent_saas_config"
	// attempts bounds how often a record is written again after someone else's write.
	attempts = 5
)

// Records are the results of deploys, under qontract-reconcile's keys.
type Records struct {
	Store state.Store
	// ForSecurity is USED_FOR_SECURITY, which changes the keys.
	ForSecurity bool
}

func (r Records) key(channel string, t *saas.Target, commit string) string {
	return recordPrefix + channel + "/" + t.UID(r.ForSecurity) + "/" + commit
}

func (r Records) read(ctx context.Context, key string) (*plan.Record, state.Revision, error) {
	var text json.RawMessage
	revision, err := state.Load(ctx, r.Store, key, &text)
	if err != nil || revision == "" {
		return nil, "", err
	}
	// A stored null counts as absent.
	var record *plan.Record
	if err = json.Unmarshal(text, &record); err == nil && record != nil {
		_, err = record.Since()
	}
	if err != nil {
		return nil, "", fmt.Errorf("state %s: key %q: %w", r.Store, key, err)
	}
	return record, revision, nil
}

// Publish records a deploy, which wrote its objects at began, in the target's timeline and on each of its channels.
func (r Records) Publish(ctx context.Context, t *saas.Target, commit string, success bool, began, now time.Time) error {
	if t.Promotion == nil {
		return nil
	}
	// A success that the timeline lacks would count as soak for the commit before it.
	err := r.addDeploy(ctx, t, plan.Deploy{Commit: commit, Success: success, Began: began.UTC(), Ended: now.UTC()})
	if err != nil && success {
		return err
	}
	hash, unhashed := t.ConfigHash()
	err = errors.Join(err, unhashed)
	for _, channel := range t.Promotion.Publish {
		err = errors.Join(err, r.update(ctx, r.key(channel, t, commit), func(old *plan.Record) plan.Record { return old.Next(success, t.File.Name, hash, now) }))
	}
	return err
}

func (r Records) update(ctx context.Context, key string, next func(*plan.Record) plan.Record) error {
	for attempt := 1; ; attempt++ {
		old, revision, err := r.read(ctx, key)
		if err != nil {
			return err
		}
		text, err := pyjson.Marshal(next(old))
		if err == nil {
			_, err = r.Store.Put(ctx, key, text, revision)
		}
		if !errors.Is(err, state.ErrConflict) || attempt == attempts {
			return err
		}
	}
}

// Gate says why a target may not be deployed at a commit, or "" if it may.
func (r Records) Gate(ctx context.Context, set *saas.Set, from *source.Source, t *saas.Target, commit string, now time.Time) string {
	if t.Promotion == nil {
		return ""
	}
	return r.gate(ctx, from, t, subscriber(t, r.channelsAt(ctx, set, t, commit)), commit, now)
}

func (r Records) gate(ctx context.Context, from *source.Source, t *saas.Target, s plan.Subscriber, commit string, now time.Time) string {
	why := plan.Gate(s, commit, now)
	if why == "" || s.SoakDays == 0 {
		return why
	}
	// More facts can only open the gate, so most deploys do without them.
	var err error
	s.Deploys, _, err = r.timeline(ctx, t)
	if later := s.Since(commit); err == nil && len(later) > 0 && plan.Gate(s, commit, now) != "" {
		s.History, err = history(ctx, from, t, later)
	}
	if err != nil {
		return why + "; " + err.Error()
	}
	return plan.Gate(s, commit, now)
}

// channelsAt returns the channels that a target subscribes to, with their records for one commit.
func (r Records) channelsAt(ctx context.Context, set *saas.Set, t *saas.Target, commit string) (channels []plan.Channel) {
	for _, name := range t.Promotion.Subscribe {
		channels = append(channels, r.channel(ctx, set, name, func(*saas.Target) (string, error) { return commit, nil }))
	}
	return channels
}

// channel reads each publisher's record for the commit that commitOf gives it.
func (r Records) channel(ctx context.Context, set *saas.Set, name string, commitOf func(*saas.Target) (string, error)) plan.Channel {
	c := plan.Channel{Name: name}
	targets, err := set.Publishers(name)
	for _, t := range targets {
		p := plan.Publisher{Name: t.File.Name + "'s " + t.String()}
		p.Commit, err = commitOf(t)
		if err == nil {
			p.Record, _, err = r.read(ctx, r.key(name, t, p.Commit))
		}
		if err == nil {
			p.Deploys, _, err = r.timeline(ctx, t)
		}
		c.Publishers = append(c.Publishers, p)
		if err != nil {
			break
		}
	}
	if err != nil {
		c.Unknown = err.Error()
	}
	return c
}

func subscriber(t *saas.Target, channels []plan.Channel) plan.Subscriber {
	p, versions := t.Promotion, t.Versions()
	s := plan.Subscriber{
		Ref: t.Ref, SoakDays: ptr.Deref(p.SoakDays, 0), Schedule: ptr.Deref(p.Schedule, ""), Redeploy: ptr.Deref(p.Redeploy, false),
		Blocked: versions.BlockedVersions, Hotfixes: versions.HotfixVersions, Channels: channels,
	}
	for _, entry := range p.Data {
		for _, parent := range entry.Data {
			if parent.Type == parentType {
				s.Parents = append(s.Parents, plan.Parent{Channel: ptr.Deref(entry.Channel, ""), SaasFile: ptr.Deref(parent.ParentSaas, ""), Hash: ptr.Deref(parent.ConfigHash, "")})
			}
		}
	}
	return s
}
