package tell

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/order"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// upcomingWithin is as far ahead as OCM's upgrades are booked.
const upcomingWithin = 2 * time.Hour

// kindOf tells of a halt by order as a halt.
func kindOf(e journal.Entry) journal.Kind {
	if e.Kind == journal.OrderGiven && e.Order != nil && e.Order.Kind == order.Halt {
		return journal.Halted
	}
	return e.Kind
}

func (r *Round) message(e journal.Entry) notify.Message {
	return notify.Message{ID: e.ID, Kind: string(kindOf(e)), Text: r.text(e), Event: e}
}

func (r *Round) text(e journal.Entry) string {
	switch e.Kind {
	case journal.Halted:
		return fmt.Sprintf("%s: halted %s", e.Subject(), e.Detail())
	case journal.ApprovalWanted:
		return fmt.Sprintf("%s: approval wanted, %s. %s", e.Subject(), e.Detail(), r.howToApprove(e))
	case journal.OrderGiven:
		return fmt.Sprintf("%s gave %s: %s", e.Actor, e.Subject(), e.Detail())
	case journal.OrderLifted:
		return fmt.Sprintf("%s lifted %s: %s", e.Actor, e.Subject(), e.Detail())
	case journal.CheckFailed:
		return fmt.Sprintf("%s: check failed, %s", e.Subject(), e.Detail())
	case journal.DeadlineLate:
		return fmt.Sprintf("%s: will miss its deadline, %s", e.Subject(), e.Detail())
	case notify.Upcoming:
		return fmt.Sprintf("%s: upgrade upcoming, %s at %s, unless something holds it by then", e.Subject(), e.Detail(), timetext.When(e.Start))
	}
	return fmt.Sprintf("%s: upgrade %s, %s", e.Subject(), e.Kind, e.Detail())
}

func (r *Round) howToApprove(e journal.Entry) string {
	command := "drover upgrades approve " + e.Version
	if e.Addon != "" {
		command += " --addon " + e.Addon
	}
	command += order.Selector{Orgs: []string{e.Org}, Clusters: []string{e.Cluster}}.Flags() + " --reason TEXT"
	if r.PublicURL == "" {
		return "To approve: " + command
	}
	service := strings.TrimSuffix(r.PublicURL, "/")
	page := service + "/clusters/" + url.PathEscape(e.OrgID) + "/" + url.PathEscape(cmp.Or(e.ClusterID, e.Cluster))
	return "See " + page + " or approve with: " + command + " --server " + service
}

// entryOn returns an entry about a member.
func entryOn(kind journal.Kind, org *upgrade.OrgResult, rollout *upgrade.RolloutResult, m *plan.Member, now time.Time) journal.Entry {
	id := rollout.ID
	e := journal.Entry{
		At: now.UTC(), Kind: kind, Actor: journal.ByDrover, Env: id.Env, OrgID: id.OrgID, Org: org.Org.Name, Rollout: string(id.Kind), Addon: id.Addon,
		ClusterID: m.ID, Cluster: m.Name, Sector: m.Policy.Sector, Workloads: m.Policy.Workloads, Hosted: m.Hosted,
	}
	if id.Kind == plan.Fleet {
		e.Provider, e.Stream = m.Traits.Provider, string(m.Traits.Stream)
	}
	return e
}

// nextSlot returns the upgrade of a member that waits for nothing but its slot.
func nextSlot(s plan.Standing) (to version.Version, slot time.Time, found bool) {
	if s.Status != plan.Waiting {
		return to, slot, false
	}
	h, free := s.MainHold()
	for _, other := range s.Holds {
		if other.Version.IsZero() && other.Reason != plan.HoldSchedule {
			return to, slot, false
		}
	}
	return free, h.Until, h.Reason == plan.HoldSchedule && !free.IsZero() && !h.Until.IsZero()
}

// upcoming tells of the slots that are near, where nothing can be booked since writing starts the upgrade.
func (r *Round) upcoming(wished wishes, had func(string) bool) (messages []notify.Message) {
	if len(wished) == 0 {
		return nil
	}
	for _, org := range r.Pass.Orgs {
		for _, rollout := range org.Rollouts {
			for _, s := range rollout.Standings {
				m := s.Member
				to, slot, found := nextSlot(s)
				if !found || m.Traits.Reach > 0 || !slot.After(r.Now) || slot.Sub(r.Now) > upcomingWithin {
					continue
				}
				e := entryOn(notify.Upcoming, org, rollout, m, r.Now)
				e.From, e.Version, e.Start = m.Version.String(), to.String(), slot.UTC()
				e.ID = idOf(notify.Upcoming, rollout.ID.Key(), m.ID, e.Version, slot.Unix())
				if !had(e.ID) && wished.cover(notify.Upcoming, rollout.Subject(m, org.Subject())) {
					messages = append(messages, r.message(e))
				}
			}
		}
	}
	return messages
}
