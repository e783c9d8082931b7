package report

import (
	"cmp"
	"slices"

	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/version"
)

// reason returns the one line that best explains a status, and the code of the hold that it tells of.
func (e entry) reason() (string, plan.Reason) {
	text, code := e.holdReason()
	for _, step := range e.steps {
		if (step.Kind.Books() || step.Kind == plan.StartRoleJob) && e.Status == plan.Booking {
			return newAction(e.place(), step).describe(), ""
		}
		if step.Kind == plan.SwitchChannel && step.Outcome == upgrade.Planned {
			text += "; its channel switches to " + step.Channel
		}
	}
	return text, code
}

func (e entry) holdReason() (string, plan.Reason) {
	switch {
	case len(e.Holds) == 0 && e.Status == plan.UpToDate:
		return "no newer version is offered", ""
	case len(e.Holds) == 0:
		return "nothing holds it; a later pass can book it", ""
	case e.Status != plan.Waiting:
		// The planner lists first the hold that gave the status.
		return e.Holds[0].Message(), e.Holds[0].Reason
	}
	h, free := MainHold(e.Standing)
	text := h.Message()
	switch {
	case !free.IsZero():
		text = free.String() + " is ready; " + text
	case (h.Reason == plan.Soaking || h.Reason == plan.TooYoung) && !h.Until.IsZero():
		text += ", until about " + plan.When(h.Until)
	}
	return text, h.Reason
}

// MainHold picks the hold that matters most to a waiting member, and the version, if any,
// that nothing else holds.
func MainHold(s plan.Standing) (h plan.Hold, free version.Version) {
	own := holdsOn(s, version.Version{})
	if h, ok := firstOf(own, plan.BrakeUnreadable, plan.Busy, plan.Unfit, plan.GateSettling, plan.RoleJobRunning, plan.RoleJobFailed, plan.InvalidSettings, plan.PoolNoTarget); ok {
		return h, free
	}
	if _, due := firstOf(own, plan.PoolsFirst); due {
		h, _ = firstOf(own, plan.Frozen, plan.Refused, plan.Mutex, plan.SectorLimit, plan.PoolsFirst)
		return h, free
	}
	var nearest []plan.Hold
	for _, c := range slices.Backward(s.Candidates) {
		holds := holdsOn(s, c.Version)
		if len(holds) == 0 {
			if h, ok := firstOf(own, plan.Frozen, plan.Refused, plan.Schedule, plan.Mutex, plan.SectorLimit); ok {
				return h, c.Version
			}
		} else if nearest == nil || compareWaits(holds, nearest) < 0 {
			nearest = holds
		}
	}
	if nearest == nil {
		return s.Holds[0], free
	}
	return worst(nearest), free
}

func holdsOn(s plan.Standing, v version.Version) []plan.Hold {
	var holds []plan.Hold
	for _, h := range s.Holds {
		if h.Version.Equal(v) {
			holds = append(holds, h)
		}
	}
	return holds
}

// firstOf returns a hold with the earliest of the reasons that occurs.
func firstOf(holds []plan.Hold, reasons ...plan.Reason) (plan.Hold, bool) {
	for _, reason := range reasons {
		if i := slices.IndexFunc(holds, func(h plan.Hold) bool { return h.Reason == reason }); i >= 0 {
			return holds[i], true
		}
	}
	return plan.Hold{}, false
}

// compareWaits orders two versions' holds by how far each version is from going.
func compareWaits(a, b []plan.Hold) int {
	worstA, worstB := worst(a), worst(b)
	return cmp.Or(
		cmp.Compare(weight(worstA), weight(worstB)),
		cmp.Compare(len(a), len(b)),
		worstA.Until.Compare(worstB.Until),
		cmp.Compare(len(worstA.Members), len(worstB.Members)),
		cmp.Compare(worstB.Have, worstA.Have),
	)
}

func worst(holds []plan.Hold) plan.Hold {
	return slices.MaxFunc(holds, func(a, b plan.Hold) int {
		return cmp.Or(cmp.Compare(weight(a), weight(b)), a.Until.Compare(b.Until))
	})
}

// weight ranks a hold on a version: those that end by themselves come below those that need a person.
func weight(h plan.Hold) int {
	switch h.Reason {
	case plan.Soaking, plan.TooYoung, plan.TooFewClusters, plan.Staying:
		if h.Until.IsZero() {
			return 1
		}
		return 0
	case plan.SectorBehind, plan.PublisherBehind:
		return 2
	case plan.Halted:
		return 4
	case plan.Blocked:
		return 5
	default:
		return 3
	}
}
