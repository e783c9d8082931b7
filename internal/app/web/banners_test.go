package web_test

import (
	"testing"

	"drover/internal/app/demo"
	"drover/internal/app/web"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

func TestANextStepReachesNoFurtherThanItsBanner(t *testing.T) {
	scenario, err := demo.Shop(t.Context())
	must(t, err)
	world, err := demo.Start(t.Context(), demo.Eventful(scenario))
	must(t, err)
	t.Cleanup(func() { _ = world.Close() })
	outcome, err := world.Run(t.Context(), nil)
	must(t, err)
	h := web.New(t.Context(), web.Config{
		Upgrades: func() *upgrade.Result { return outcome.Final }, Store: func() state.Store { return world.Reconciler.Store }, Now: world.Sim.Now,
	})
	shows(t, h, "/", "drover upgrades resume 4.21.5 --org shop --reason", "drover upgrades approve 1.35.0 --org shop --sector batch-prod --reason")
	// An approval is counted in people, and is no soak.
	shows(t, h, "/api/v1/fleet", `"unit":"cluster-days"`, `!"unit":"people"`)
}
