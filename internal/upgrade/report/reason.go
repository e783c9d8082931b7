package report

import (
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
)

// reason returns the one line that best explains a status, and the code of the hold that it tells of.
func (e entry) reason() (string, plan.Reason) {
	text, code := e.holdReason()
	for _, step := range e.steps {
		if step.Occupies() && e.Status == plan.Booking {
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
	case len(e.Holds) == 0 && e.Member.Traits.StartsWhenWritten():
		return "nothing holds it; a later pass can start it", ""
	case len(e.Holds) == 0:
		return "nothing holds it; a later pass can book it", ""
	case e.Status != plan.Waiting:
		// The planner lists first the hold that gave the status.
		return e.Holds[0].Message(), e.Holds[0].Reason
	}
	h, free := e.MainHold()
	text := h.Message()
	switch {
	case !free.IsZero():
		text = free.String() + " is ready; " + text
	case h.Entry().Clears == plan.AboutUntil && h.Entry().Unit != "" && !h.Until.IsZero():
		text += ", until about " + plan.When(h.Until)
	}
	return text, h.Reason
}
