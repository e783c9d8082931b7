package plan

import "fmt"

// brakeMessage words the holds that rules, orders and failures set.
func (h Hold) brakeMessage() string {
	switch h.Reason {
	case BrakeUnreadable:
		return "a brake cannot be read, so it stays on: " + h.Detail
	case Frozen:
		return h.frozenMessage()
	case Halted:
		text := fmt.Sprintf("%s is halted: %s", h.Version, h.Halt.Evidence())
		if h.Pool != "" {
			text += ", so node pool " + h.Pool + " stays behind"
		}
		return text
	case Suspected:
		return fmt.Sprintf("%s may have failed on %s; it is held until that is known", h.Version, names(h.Members))
	case Unaccounted:
		return fmt.Sprintf("its upgrade to %s started and went away, and the version has not changed; it counts as failed if that lasts", h.Upgrade.Version)
	case Overdue:
		return h.overdueMessage()
	case Unfit:
		return "a rule upgrades only healthy clusters, and " + h.Detail
	case TooYoung:
		return fmt.Sprintf("%s has run %s of %s hours for %s", h.Version, figure(h.Have), figure(h.Need), h.Workload) + h.soakNotes()
	case TooFewClusters:
		return fmt.Sprintf("%s has run on %s of %s clusters at a time for %s", h.Version, figure(h.Have), figure(h.Need), h.Workload)
	case Staying:
		if len(h.Members) == 0 {
			return fmt.Sprintf("%s waits: as a canary it stays on %s for a set time", h.Version, h.Lowest)
		}
		return fmt.Sprintf("%s waits: as a canary it stays on %s until that has soaked for %s", h.Version, h.Lowest, names(h.Members))
	default:
		return h.Detail
	}
}

func (h Hold) soakNotes() (text string) {
	if h.Order != nil {
		text += " (expedited by order " + h.Order.ID + ")"
	}
	if h.Detail != "" {
		text += " (" + h.Detail + ")"
	}
	if h.Until.IsZero() {
		text += ", and no cluster is adding to that"
	}
	return text
}

func (h Hold) frozenMessage() string {
	text := "upgrades are frozen"
	if h.Freeze.MinorOnly && h.Version.IsZero() {
		text = "minor " + text
	} else if h.Freeze.MinorOnly {
		text = fmt.Sprintf("%s is a minor upgrade, and those are frozen", h.Version)
	}
	if !h.Freeze.From.IsZero() {
		text += " from " + When(h.Freeze.From)
	}
	return text + " until " + When(h.Freeze.Until) + h.Freeze.Cause()
}

func (h Hold) overdueMessage() string {
	text := "the upgrade"
	if h.Pool != "" {
		text += " of node pool " + h.Pool
	}
	text += fmt.Sprintf(" to %s is stuck: it has not ended since %s", h.Upgrade.Version, When(h.Since))
	if len(h.Members) > 0 {
		text += fmt.Sprintf("; %s %s behind it", names(h.Members), verb(h.Members, "waits", "wait"))
	}
	return text
}
