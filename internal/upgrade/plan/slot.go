package plan

import (
	"fmt"

	"drover/internal/rollout"
)

// HoldSchedule is a wait for the next slot.
var HoldSchedule = define(Entry{
	Reason: "schedule", Rank: RankTurn + 3, Clears: ForSlotsFromUntil,
	Message: scheduleMessage,
	Advice: func(_ Hold, at Place) string {
		return "for another slot, change " + at.setting(rollout.LabelSchedule, "the cluster's schedule")
	},
})

func scheduleMessage(h Hold) string {
	if h.Until.IsZero() {
		return fmt.Sprintf("the schedule %q never fires", h.Schedule)
	}
	if h.Detail != "" {
		return fmt.Sprintf("the next slot of %q in %s is %s", h.Schedule, h.Detail, When(h.Until))
	}
	return fmt.Sprintf("the next slot of %q is %s", h.Schedule, When(h.Until))
}
