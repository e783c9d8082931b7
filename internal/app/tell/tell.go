// Package tell decides who hears of what in the fleet, and words it. Package notify delivers it.
package tell

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// orderPatience is for how long an order is held against the clusters of later passes and other shards.
const orderPatience = 2 * time.Hour

// Config is what the flags say.
type Config struct {
	// Sinks hear of the whole fleet, and Kinds is of what.
	Sinks []notify.Sink
	Kinds notify.Kinds
	// Slack is the model for the routes' posts.
	Slack notify.Slack
	// DigestAt is the time of day, in UTC, from which the digest is due.
	DigestAt  time.Duration
	PublicURL string
}

// Round is one occasion to tell people.
type Round struct {
	Config
	Store   state.Store
	Secrets secret.Reader
	// Pass is the latest look at the fleet, and Judged the last with verdicts on deadlines, or nil.
	Pass, Judged *upgrade.Result
	// OfOrder is set where the look was only for an order. Routes and notices then wait for a pass.
	OfOrder bool
	// Partial is set while Pass may still lack organizations, for which the digest waits.
	Partial bool
	// Began is when this process did.
	Began, Now time.Time
}

// Audience is a receiver, with what warnings call it.
type Audience struct {
	notify.Receiver
	Label  string
	Source problem.Pos
}

// wish is some kinds of news about some clusters.
type wish struct {
	match brake.Selector
	kinds notify.Kinds
}

type wishes []wish

// cover reports whether a kind of news about a cluster is wished for.
func (all wishes) cover(kind journal.Kind, c brake.Subject) bool {
	return slices.ContainsFunc(all, func(w wish) bool { return w.kinds.Has(kind) && w.match.Covers(c) })
}

func (all wishes) of(kinds ...journal.Kind) wishes {
	return slices.DeleteFunc(slices.Clone(all), func(w wish) bool { return !slices.ContainsFunc(kinds, w.kinds.Has) })
}

// Audiences returns the flags' sinks, and each destination of the rules once.
func (r *Round) Audiences() (all []Audience) {
	for _, sink := range r.Sinks {
		receiver := r.receiver(sink.Name(), wishes{{kinds: r.Kinds}})
		receiver.Open = func(context.Context) (notify.Sink, error) { return sink, nil }
		all = append(all, Audience{Receiver: receiver, Label: "notify " + sink.Name()})
	}
	// The organizations share their rules, but one whose pass got nowhere has none.
	var latest *upgrade.OrgResult
	for _, org := range r.Pass.Orgs {
		if len(org.Book.Rules) > 0 && (latest == nil || org.At.After(latest.At)) {
			latest = org
		}
	}
	if r.OfOrder || latest == nil {
		return all
	}
	return append(all, r.routed(latest.Book.Rules)...)
}

func (r *Round) routed(rules []brake.Rule) (all []Audience) {
	var firsts []brake.Route
	wished := map[string]wishes{}
	for _, rule := range rules {
		for _, route := range rule.Routes {
			name := routeName(route.To)
			if wished[name] == nil {
				firsts = append(firsts, route)
			}
			w := wish{match: rule.Match}
			for _, kind := range route.Kinds {
				w.kinds = append(w.kinds, journal.Kind(kind))
			}
			wished[name] = append(wished[name], w)
		}
	}
	for _, route := range firsts {
		name := routeName(route.To)
		receiver := r.receiver(name, wished[name])
		// A route that is added while the service runs gets no backlog.
		if r.Pass.At.After(receiver.Since) {
			receiver.Since = r.Pass.At
		}
		receiver.Open = func(ctx context.Context) (notify.Sink, error) { return r.open(ctx, route.To) }
		all = append(all, Audience{Receiver: receiver, Label: "notify", Source: route.Source})
	}
	return all
}

// routeName stays the same wherever the route is written.
func routeName(to brake.Destination) string {
	text, _ := json.Marshal(to) // Text and numbers always encode.
	return "route-" + idOf(string(text))
}

func idOf(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:10])
}

func (r *Round) receiver(name string, wished wishes) notify.Receiver {
	receiver := notify.Receiver{Name: name, Since: r.Began}
	receiver.Word = func(e journal.Entry) (notify.Message, notify.Interest) {
		interest := r.interest(wished, e)
		if interest != notify.Wanted {
			return notify.Message{}, interest
		}
		return r.message(e), interest
	}
	if !r.OfOrder {
		receiver.Notices = func(ctx context.Context, had func(string) bool) []notify.Message {
			return append(r.upcoming(wished.of(notify.Upcoming), had), r.digest(ctx, wished.of(notify.Digest), had)...)
		}
	}
	return receiver
}

func (r *Round) open(ctx context.Context, to brake.Destination) (notify.Sink, error) {
	var failure error
	read := func(ref brake.SecretRef) string {
		if ref == (brake.SecretRef{}) || failure != nil {
			return ""
		}
		var value string
		value, failure = r.Secrets.Read(ctx, secret.Ref(ref))
		if value = strings.TrimSpace(value); value == "" && failure == nil {
			failure = fmt.Errorf("the %s is empty", secret.Ref(ref).Name())
		}
		return value
	}
	if to.Webhook != (brake.SecretRef{}) {
		hook := notify.Webhook{URL: read(to.Webhook), Secret: read(to.Secret), UserAgent: r.Slack.UserAgent}
		return hook, failure
	}
	slack := r.Slack
	slack.Channel, slack.WebhookURL = to.SlackChannel, read(to.SlackWebhook)
	if token := read(to.Token); token != "" {
		slack.Token = token
	}
	if failure == nil && slack.Channel != "" && slack.Token == "" {
		failure = errors.New("slackChannel needs the bot's token, in the route's token or in DROVER_SLACK_TOKEN")
	}
	return slack, failure
}

func (r *Round) interest(all wishes, e journal.Entry) notify.Interest {
	wished := all.of(e.Kind, kindOf(e))
	switch {
	case slices.ContainsFunc(wished, func(w wish) bool { return r.concerns(w.match, e) }):
		return notify.Wanted
	case r.OfOrder:
		// The passes may ask for other kinds than this command does.
		return notify.Undecided
	case len(wished) > 0 && e.Order != nil && r.Now.Sub(e.At) < orderPatience:
		return notify.Undecided
	}
	return notify.Unwanted
}

// concerns reports whether an entry is about any cluster that a selector picks.
func (r *Round) concerns(match brake.Selector, e journal.Entry) bool {
	if e.Order != nil {
		return match.Narrowness() == 0 || r.overlap(match, e.Order.Match)
	}
	org := brake.Org{ID: e.OrgID, Name: e.Org}
	for _, known := range r.Pass.Orgs {
		if known.Org.ID == e.OrgID {
			org.Aliases = known.Aliases
		}
	}
	if e.Cluster == "" {
		return match.Reaches(org)
	}
	return match.Covers(brake.Subject{Org: org, ID: e.ClusterID, Name: e.Cluster, ShortName: path.Base(e.Cluster), Sector: e.Sector, Workloads: e.Workloads})
}

// overlap reports whether two selectors pick a cluster in common.
func (r *Round) overlap(a, b brake.Selector) bool {
	for _, org := range r.Pass.Orgs {
		for _, rollout := range org.Rollouts {
			both := func(m *plan.Member) bool {
				c := rollout.Subject(m, org.Subject())
				return a.Covers(c) && b.Covers(c)
			}
			if slices.ContainsFunc(rollout.Members, both) || slices.ContainsFunc(rollout.Sleepers, both) {
				return true
			}
		}
	}
	return false
}
