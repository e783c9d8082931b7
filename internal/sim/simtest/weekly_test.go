package simtest

import (
	"net/http"
	"testing"

	"drover/internal/sim/ocmsim"
)

func TestARefusedMemberFreesItsMutexWithOnePassToAWeeklySlot(t *testing.T) {
	a, b := cluster("a", "m"), cluster("b", "m")
	a.Schedule = Schedule{Minutes: []int{0}, Hours: []int{8}, Weekdays: []int{1}}
	b.Schedule = a.Schedule
	w := start(t, shop(a, b))
	w.Sim.Inject(ocmsim.Fault{Method: http.MethodPost, Path: "/id-a/upgrade_policies", Status: http.StatusBadRequest, Times: -1})
	w.Run(t.Context(), 29*day, Interval)
	wantEvents(t, w, ocmsim.Booked, "b")
}
