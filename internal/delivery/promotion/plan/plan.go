package plan

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"drover/internal/policy/brake"
)

const day = 24 * time.Hour

// Subscriber is a snapshot of a target that subscribes to channels.
type Subscriber struct {
	Ref      string
	Channels []Channel
	SoakDays int
	// Schedule is empty for always.
	Schedule string
	// Redeploy is set where it also follows its publishers' configs, and Parents are those that it names now.
	Redeploy bool
	Parents  []Parent
	// Blocked and Hotfixes are commits.
	Blocked, Hotfixes []string
	// Frozen is the brake over it, if there is one.
	Frozen *brake.Stop
	// WasFrozen is set if there was one at its schedule's LastOpen.
	WasFrozen bool
	// Deploys are its own.
	Deploys Timeline
	Memory  Memory
	History History
}

// Channel is one with all its publishers, or else why those are Unknown.
type Channel struct {
	Name       string
	Publishers []Publisher
	Unknown    string
}

// Publisher is a target, and its record for a commit. Record is nil if there is none.
type Publisher struct {
	Name, Commit string
	Record       *Record
	Deploys      Timeline
}

// Parent is the config with which a channel's publisher was deployed.
type Parent struct {
	Channel  string `json:"channel"`
	SaasFile string `json:"parentSaas"`
	Hash     string `json:"targetConfigHash"`
}

// Reason is the stable code of a wait.
type Reason string

// The reasons.
const (
	Unknown     Reason = "unknown"
	NoPublisher Reason = "no-publisher"
	Disagree    Reason = "publishers-disagree"
	NotDeployed Reason = "not-deployed"
	Failing     Reason = "deploy-failed"
	Blocked     Reason = "blocked"
	Soaking     Reason = "soaking"
	Frozen      Reason = "frozen"
	Shut        Reason = "schedule"
	Kept        Reason = "moved-by-hand"
	Breached    Reason = "slo-breached"
	Unsupported Reason = "unsupported"
)

// Wait is one cause for which a subscriber stays where it is.
type Wait struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Until is when it clears, if time alone does that.
	Until  time.Time     `json:"until,omitzero"`
	Breach *brake.Breach `json:"breach,omitempty"`
}

func waitf(reason Reason, format string, args ...any) Wait {
	return Wait{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Gate says why a subscriber may not be deployed at a commit, or "" if it may. The records are those of that commit.
func Gate(s Subscriber, commit string, now time.Time) string {
	switch {
	case len(s.Channels) == 0:
		return ""
	case slices.Contains(s.Blocked, commit):
		return commit + " is in the app's blockedVersions"
	case slices.Contains(s.Hotfixes, commit):
		return ""
	}
	if w, unknown := s.Unknown(); unknown {
		return w.Message
	}
	for _, c := range s.Channels {
		var hashes []string
		for _, p := range c.Publishers {
			if !p.Record.Passed() {
				return fmt.Sprintf("%s has published no success for %s on channel %s", p.Name, commit, c.Name)
			}
			if hash := ptr.Deref(p.Record.Hash, ""); hash != "" {
				hashes = append(hashes, hash)
			}
		}
		// One match is enough, since the entry of a publisher that was renamed is never removed.
		named := slices.DeleteFunc(slices.Clone(s.Parents), func(p Parent) bool { return p.Channel != c.Name })
		if len(named) > 0 && hashes != nil && !slices.ContainsFunc(named, func(p Parent) bool { return slices.Contains(hashes, p.Hash) }) {
			return fmt.Sprintf("promotion_data names the config %s for channel %s, and %s was deployed with %s", named[0].Hash, c.Name, commit, hashes[0])
		}
	}
	// It has been through the gate before, and a rollback must not wait.
	if s.Deploys.Ran(commit) {
		return ""
	}
	w, _ := s.soaking(commit, now)
	return w.Message
}

// Unknown returns the wait for a channel whose publishers are not known, if there is one.
func (s Subscriber) Unknown() (Wait, bool) {
	for _, c := range s.Channels {
		switch {
		case c.Unknown != "":
			return waitf(Unknown, "channel %s: %s", c.Name, c.Unknown), true
		case len(c.Publishers) == 0:
			return waitf(NoPublisher, "no enabled target publishes channel %s", c.Name), true
		}
	}
	return Wait{}, false
}

func (s Subscriber) publishers() (all []Publisher) {
	for _, c := range s.Channels {
		all = append(all, c.Publishers...)
	}
	return all
}

// Decision is what a subscriber should have. With Waits, it stays as it is.
type Decision struct {
	// Ref is empty where the publishers give none.
	Ref string
	// Parents are the entries of promotion_data that must change.
	Parents []Parent
	Waits   []Wait
}

// Moves reports whether the subscriber is to be edited now.
func (d Decision) Moves(s Subscriber) bool {
	return len(d.Waits) == 0 && (d.Ref != s.Ref || len(d.Parents) > 0)
}

// Unproven reports whether the fault lies with the commit, so that an earlier one may do.
func (d Decision) Unproven() bool {
	return slices.ContainsFunc(d.Waits, func(w Wait) bool {
		return slices.Contains([]Reason{Disagree, NotDeployed, Failing, Soaking, Blocked}, w.Reason)
	})
}

// Decide looks at each publisher's record for the commit that it is on now.
func Decide(s Subscriber, now time.Time) (d Decision) {
	if w, unknown := s.Unknown(); unknown {
		return Decision{Waits: []Wait{w}}
	}
	publishers := s.publishers()
	for _, p := range publishers {
		if first := publishers[0]; p.Commit != first.Commit {
			return Decision{Waits: []Wait{waitf(Disagree, "%s is on %.7s, and %s on %.7s", first.Name, first.Commit, p.Name, p.Commit)}}
		}
		d.Ref = p.Commit
	}
	d.Parents = s.newParents()
	if !d.Moves(s) {
		return d
	}
	for _, p := range publishers {
		switch {
		case p.Record == nil || p.Record.Success && (ptr.Deref(p.Record.SaasFile, "") == "" || ptr.Deref(p.Record.Hash, "") == ""):
			d.Waits = append(d.Waits, waitf(NotDeployed, "%s has not deployed %.7s yet", p.Name, d.Ref))
		case !p.Record.Success:
			d.Waits = append(d.Waits, waitf(Failing, "the last deploy of %.7s by %s failed", d.Ref, p.Name))
		}
	}
	if d.Waits == nil {
		if w, soaking := s.soaking(d.Ref, now); soaking {
			d.Waits = append(d.Waits, w)
		}
	}
	d.Waits = s.brakes(d, now)
	return d
}

// Repointed returns the entries of promotion_data that must change for the publishers' commit, on the channels that have any.
func (s Subscriber) Repointed() []Parent {
	if _, unknown := s.Unknown(); unknown {
		return nil
	}
	s.Redeploy = true
	return slices.DeleteFunc(s.newParents(), func(next Parent) bool {
		return !slices.ContainsFunc(s.Parents, func(p Parent) bool { return p.Channel == next.Channel })
	})
}

func (s Subscriber) newParents() (parents []Parent) {
	for _, c := range s.Channels {
		r := c.Publishers[0].Record
		if !s.Redeploy || r == nil || ptr.Deref(r.Hash, "") == "" {
			continue
		}
		if parent := (Parent{c.Name, ptr.Deref(r.SaasFile, ""), ptr.Deref(r.Hash, "")}); !slices.Contains(s.Parents, parent) {
			parents = append(parents, parent)
		}
	}
	return parents
}

// brakes adds the waits that are the subscriber's own.
func (s Subscriber) brakes(d Decision, now time.Time) []Wait {
	waits := d.Waits
	if slices.Contains(s.Blocked, d.Ref) {
		waits = append(waits, waitf(Blocked, "%.7s is in the app's blockedVersions", d.Ref))
	}
	if w, kept := s.kept(d.Ref); kept {
		waits = append(waits, w)
	}
	if s.Frozen != nil {
		waits = append(waits, Wait{Reason: Frozen, Message: s.Frozen.Message, Until: s.Frozen.Until})
	}
	if w, shut := s.shut(d.Ref, waits, now); shut {
		waits = append(waits, w)
	}
	return waits
}
