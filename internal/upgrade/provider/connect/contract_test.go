package connect_test

import (
	"context"
	"testing"
	"time"

	"drover/internal/client/oauth"
	api "drover/internal/client/ocm"
	"drover/internal/policy/desired"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
	"drover/internal/upgrade/provider/connect"
	"drover/internal/upgrade/provider/ocm"
	"drover/internal/upgrade/provider/providertest"
)

const fleetFile = `
start: 2027-01-04T08:30:00Z
releases: [{version: 4.17.8}, {version: 4.17.9}]
addons: [{id: logging, version: 1.1.0}]
organizations:
- name: shop
  clusters:
  - {name: classic, version: 4.17.8, addons: [{id: logging, version: 1.0.0}]}
  - {name: hosted, version: 4.17.8, hosted: true}
`

// shop is a simulated organization, with the means to reach it.
type shop struct {
	sim    *ocmsim.Sim
	access ocm.Access
	org    *desired.Org
}

func newShop(t *testing.T) shop {
	t.Helper()
	fleet, err := ocmsim.ParseFleet("fleet.yml", []byte(fleetFile))
	if err != nil {
		t.Fatal(err)
	}
	sim, err := ocmsim.New(fleet)
	if err != nil {
		t.Fatal(err)
	}
	noWait := func(context.Context, time.Duration) error { return nil }
	return shop{
		sim:    sim,
		access: ocm.Access{Clients: api.NewPool(api.Config{Now: sim.Now, Transport: sim.Transport(), Sleep: noWait})},
		org: &desired.Org{ID: "org-shop", Name: "shop", ManagesAddons: true, Env: &desired.Environment{
			Name: "prod", URL: "http://127.0.0.1", AddonAPI: "v2",
			User: &oauth.Credentials{TokenURL: "http://127.0.0.1/token", ClientID: "drover", ClientSecret: "any"},
		}},
	}
}

func TestOCMAndAddonsKeepTheContract(t *testing.T) {
	for name, c := range map[string]struct {
		cluster, addonAPI string
		kind              plan.Kind
		byHand            ocmsim.Policy
	}{
		"classic":    {"classic", "v2", plan.ByFile, ocmsim.Policy{Version: "4.17.9"}},
		"hosted":     {"hosted", "v2", plan.ByFile, ocmsim.Policy{Version: "4.17.9"}},
		"add-ons v1": {"classic", "v1", plan.Addons, ocmsim.Policy{Version: "1.1.0", Addon: "logging"}},
		"add-ons v2": {"classic", "v2", plan.Addons, ocmsim.Policy{Version: "1.1.0", Addon: "logging", Plan: true}},
	} {
		t.Run(name, func(t *testing.T) {
			providertest.Run(t, func(t *testing.T) providertest.World {
				s := newShop(t)
				s.org.Env.AddonAPI = c.addonAPI
				s.org.Clusters = []desired.FileCluster{{Name: c.cluster, Policy: plan.Policy{Workloads: []string{"web"}}}}
				return providertest.World{
					Now: s.sim.Now,
					Open: func() provider.Provider {
						request := provider.Request{Org: s.org, All: &desired.Fleet{}, Kinds: []plan.Kind{c.kind}, Progress: &provider.Progress{}}
						drafts, _, err := connect.Connector{OCM: s.access}.Open(t.Context(), request)
						if err != nil {
							t.Fatal(err)
						}
						return drafts[len(drafts)-1].Providers[0]
					},
					FailReads: func() { s.sim.Inject(ocmsim.Fault{Method: "GET", Path: "upgrade_p*", Status: 500, Times: -1}) },
					LoseReply: func() { s.sim.SetFaults(ocmsim.Faults{LostReply: 1}) },
					UpgradeByHand: func() {
						c.byHand.NextRun = s.sim.Now().Add(time.Hour)
						if _, err := s.sim.Book(c.cluster, c.byHand); err != nil {
							t.Fatal(err)
						}
					},
				}
			})
		})
	}
}
