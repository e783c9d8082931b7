package plan

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"drover/internal/brake"
)

// maxNamed is how many clusters a message names before it counts the rest.
const maxNamed = 3

// When writes a time as messages do.
func When(t time.Time) string { return brake.When(t) }

// Message says in one sentence what holds the member.
func (h Hold) Message() string {
	switch h.Reason {
	case InvalidPolicy:
		return "invalid policy: " + h.Detail
	case InvalidSettings:
		return "the rollout is stopped: " + h.Detail
	case NotReady:
		return "the cluster's state is " + h.Detail
	case NotFound:
		return "OCM has no such cluster: " + h.Detail
	case Unreadable:
		return "could not be read: " + h.Detail
	case Busy:
		return h.busyMessage()
	case Unconfirmed:
		return "it is not known whether OCM took the last write (" + h.Detail + "); it counts as busy until a read shows that"
	case Refused:
		return h.Detail
	case GateSettling:
		return "a gate agreement takes a minute or two to count; the booking follows in a later pass"
	case Schedule:
		return h.scheduleMessage()
	case Mutex:
		return fmt.Sprintf("mutex %s is held by %s", h.Mutex, names(h.Members))
	case SectorLimit:
		return h.limitMessage()
	case PoolsFirst:
		return fmt.Sprintf("node pool %s is on %s and must catch up with the control plane first", h.Pool, h.Lowest)
	case PoolNoTarget:
		return fmt.Sprintf("node pool %s is on %s and is offered no unblocked version up to the control plane's", h.Pool, h.Lowest)
	case RoleJobRunning:
		return fmt.Sprintf("its AWS roles are being upgraded for %s, since %s", h.Job.Version, When(h.Job.Started))
	case RoleJobFailed:
		return fmt.Sprintf("the upgrade of its AWS roles for %s failed: %s", h.Job.Version, h.Job.Reason)
	default:
		return h.versionMessage()
	}
}

func (h Hold) versionMessage() string {
	switch h.Reason {
	case Blocked:
		return h.blockedMessage()
	case Soaking:
		return fmt.Sprintf("%s has soaked %s of %s days for %s", h.Version, figure(h.Have), figure(h.Need), h.Workload) + h.soakNotes()
	case SectorBehind:
		return h.sectorMessage()
	case PublisherBehind:
		return fmt.Sprintf("%s waits for organization %s, which still runs %s for %s", h.Version, h.Publisher, h.Lowest, h.Workload)
	case PublisherUnknown:
		return fmt.Sprintf("%s waits for organization %s: %s", h.Version, h.Publisher, cmp.Or(h.Detail, "it has published no versions yet"))
	case GateClosed:
		return fmt.Sprintf("%s needs gate %s (%s), which the policy does not approve and nobody has agreed to", h.Version, h.Gate.ID, h.Gate.Label)
	default:
		return h.brakeMessage()
	}
}

func (h Hold) blockedMessage() string {
	owner := "organization's"
	if h.Own {
		owner = "cluster's"
	}
	text := fmt.Sprintf("%s is blocked by the %s pattern %s", h.Version, owner, h.Pattern)
	if h.Detail != "" {
		text += " (it could not be run: " + h.Detail + ")"
	}
	if h.Pool != "" {
		text += ", so node pool " + h.Pool + " stays behind"
	}
	return text
}

func (h Hold) busyMessage() string {
	u := h.Upgrade
	text := "upgrade"
	if u.Automatic {
		text = "automatic upgrade"
	}
	if u.Pool != "" {
		text += " of node pool " + u.Pool
	}
	if !u.Version.IsZero() {
		text += " to " + u.Version.String()
	}
	if u.State == StateFailed {
		return text + " has failed, and OCM still lists it"
	}
	text += " is " + cmp.Or(u.State, "listed")
	switch {
	case u.NextRun.IsZero() || u.over() || u.State == StateWithdrawn:
	case u.Running():
		text += " (booked for " + When(u.NextRun) + ")"
	default:
		text += " for " + When(u.NextRun)
	}
	return text
}

func (h Hold) scheduleMessage() string {
	if h.Until.IsZero() {
		return fmt.Sprintf("the schedule %q never fires", h.Pattern)
	}
	if h.Detail != "" {
		return fmt.Sprintf("the next slot of %q in %s is %s", h.Pattern, h.Detail, When(h.Until))
	}
	return fmt.Sprintf("the next slot of %q is %s", h.Pattern, When(h.Until))
}

func (h Hold) limitMessage() string {
	under := ""
	if h.Mutex != "" {
		under = " under mutex " + h.Mutex
	}
	return fmt.Sprintf("sector %s allows %s at a time%s, and %s %s busy", h.Sector, figure(h.Need), under, names(h.Members), verb(h.Members, "is", "are"))
}

// figure rounds down, so that a version that still waits never reads as "7 of 7 days".
func figure(n float64) string {
	return strconv.FormatFloat(math.Floor(n*10+soakSlack)/10, 'f', -1, 64)
}

func names(members []*Member) string {
	var list []string
	for _, m := range members[:min(len(members), maxNamed)] {
		list = append(list, m.Name)
	}
	text := strings.Join(list, ", ")
	if more := len(members) - len(list); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func verb(members []*Member, one, several string) string {
	if len(members) == 1 {
		return one
	}
	return several
}

func (h Hold) sectorMessage() string {
	who, first := names(h.Members), &Member{}
	if len(h.Members) > 0 {
		first = h.Members[0]
	}
	behind := fmt.Sprintf("%s not run it yet for %s", verb(h.Members, "does", "do"), h.Workload)
	switch {
	case h.Sector == "" && first.Policy.Sector != "":
		return fmt.Sprintf("%s waits for %s, whose sector %q is not declared and might be an earlier one, and which %s", h.Version, who, first.Policy.Sector, behind)
	case h.Sector == "":
		return fmt.Sprintf("%s waits for %s, whose sector cannot be read and might be an earlier one, and which %s", h.Version, who, behind)
	case first.Asleep != "":
		return fmt.Sprintf("%s waits for sector %s: %s %s, and no cluster there takes part (%s is %s)", h.Version, h.Sector, who, behind, first.Name, first.Asleep)
	}
	return fmt.Sprintf("%s waits for sector %s: %s %s", h.Version, h.Sector, who, behind)
}
