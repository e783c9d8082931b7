package web

import (
	"testing"

	"drover/internal/upgrade/report"
)

func TestANextStepReachesNoFurtherThanItsBanner(t *testing.T) {
	for want, b := range map[string]report.Brake{
		"drover upgrades resume 4.21.5 --org shop --reason …":                 {Kind: report.Halt, Version: "4.21.5", Orgs: []string{"shop"}},
		"drover upgrades approve 1.2.0 --addon logging --org shop --reason …": {Kind: report.ApprovalWanted, Version: "1.2.0", Addon: "logging", Orgs: []string{"shop"}},
	} {
		if _, got := nextStep(b); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
