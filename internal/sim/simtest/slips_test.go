package simtest

import "testing"

func TestPeoplesSlipsTakeNoBrakeOff(t *testing.T) {
	eachSeed(t, 15, func(t *testing.T, seed uint64) {
		w := start(t, GenerateSlipped(seed))
		w.Run(t.Context(), 6*day, Interval)
		noFindings(t, w.Converge(t.Context(), 40*day))
		wantJournal(t, w)
	})
}
