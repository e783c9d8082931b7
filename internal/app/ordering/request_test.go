package ordering

import (
	"strings"
	"testing"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
)

// A service's caller has no flags to keep a field from an order that would ignore it.
func TestRequestRefusesWhatItsKindIgnores(t *testing.T) {
	now := time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	later := now.Add(time.Hour)
	for want, request := range map[string]Request{
		"only an expedite":    {Kind: brake.OrderApprove, Version: "4.17.9", Now: true},
		"only a freeze":       {Kind: brake.OrderHalt, Version: "4.17.9", MinorOnly: true},
		"takes no version":    {Kind: brake.OrderFreeze, Version: "4.17.9"},
		"takes no --until":    {Kind: brake.OrderHalt, Version: "4.17.9", Until: later},
		"is not a version":    {Kind: brake.OrderExpedite, Version: "4.17", Until: later},
		"it has no end":       {Kind: brake.OrderExpedite, Version: "4.17.9"},
		"it names no cluster": {Kind: brake.OrderSkip, Until: later},
		`"thaw" is unknown`:   {Kind: "thaw"},
	} {
		request.By, request.Reason = "ana", "CHG-1"
		if _, err := request.order(now); !problem.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error of usage with %q", request, err, want)
		}
	}
}
