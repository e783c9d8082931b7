package longsim_test

import (
	"fmt"
	"os"
	"strings"

	"drover/internal/data/datarepo"
	"drover/internal/labels"
	"drover/internal/sim/simtest"
)

// syncedOrg has no clusters, only labels that follow its file.
const syncedOrg = "org-shop"

// inventory is the labels example, with clusters of the fleet that opt in one by one.
type inventory struct {
	folder
	optedIn map[string]bool
	blocked string
}

func (r *run) newInventory() *inventory {
	i := &inventory{folder: r.copyExample("labels"), optedIn: map[string]bool{}, blocked: `-rc\.`}
	r.must(os.RemoveAll(i.dir + "/data/clusters"))
	i.write("resources/fleet/monitoring-labels.yml.j2", "tenant: {{ tenants.default }}")
	i.write("data/ocm/simulator.yml", `{$schema: /openshift/openshift-cluster-manager-environment-1.yml, name: production, url: "http://127.0.0.1:1",
  accessTokenUrl: "http://127.0.0.1:1/token", accessTokenClientId: env-production, accessTokenClientSecret: {path: ocm, field: secret}}`)
	return i
}

func (i *inventory) develop() {
	org := i.Scenario.Orgs[i.random.IntN(len(i.Scenario.Orgs))]
	if i.random.IntN(24) == 0 && org.Writer() == "env-production" && len(org.Clusters) > 0 {
		c := org.Clusters[i.random.IntN(len(org.Clusters))]
		i.must(i.Sim.SetLabel(c.Name, "fleet.monitoring", "true"))
		// Only a ready cluster enters an inventory.
		if c.State == "" {
			i.optedIn[c.Name] = true
		}
	}
	if i.random.IntN(100) == 0 {
		next := fmt.Sprint("-rc", i.Sim.Now().Unix())
		i.write("data/ocm/shop.yml", strings.Replace(i.read("data/ocm/shop.yml"), i.blocked, next, 1))
		i.blocked = next
	}
}

func (i *inventory) pass() {
	engine := &labels.Engine{Clients: i.Reconciler.Access.Clients, Options: labels.Options{Prune: true}, Now: i.Sim.Now}
	engine.Apply(i.Context(), labels.Input{
		Tree: i.load(), Secrets: password(simtest.Password), Repo: func() (datarepo.Repo, error) { return datarepo.WorkingTree(), nil },
	})
}

func (i *inventory) check() {
	listed := i.read("data/fleet/monitoring.yml")
	for _, c := range i.Sim.Clusters() {
		entries, labelled := strings.Count(listed, "name: "+c.Name+"\n"), strings.Contains(fmt.Sprint(c.Labels), "sre-capabilities.dtp.v3.")
		if labelled != i.optedIn[c.Name] || entries > 1 || (entries == 1) != labelled {
			i.Errorf("%s: opted in %t, labelled %t, listed %d times", c.Name, i.optedIn[c.Name], labelled, entries)
		}
	}
	if got := i.Sim.OrgLabels(syncedOrg)["sre-capabilities.aus.blocked-versions"]; got != i.blocked || len(i.optedIn) == 0 {
		i.Errorf("the synced label is %q, want %q; %d clusters opted in", got, i.blocked, len(i.optedIn))
	}
	i.Logf("%d clusters entered the inventory", len(i.optedIn))
}
