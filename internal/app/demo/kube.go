package demo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"drover/internal/data/secret"
	"drover/internal/lib/version"
	"drover/internal/policy/desired"
	"drover/internal/sim/capisim"
	"drover/internal/sim/kubesim"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/openshiftsim"
)

// kubeconfigSecret is where every entry of a rehearsal finds the simulator's kubeconfig.
var kubeconfigSecret = secret.Ref{Path: "simulator", Field: "kubeconfig"}

// simSecrets answers every reference with a value that an open simulator accepts.
type simSecrets struct{ kubeconfig string }

const anySecret = "simulated"

func (s simSecrets) Read(_ context.Context, ref secret.Ref) (string, error) {
	if ref == kubeconfigSecret {
		return s.kubeconfig, nil
	}
	return anySecret, nil
}

func (simSecrets) ReadAll(_ context.Context, ref secret.Ref) (map[string]string, error) {
	return map[string]string{ref.Field: anySecret}, nil
}

// HasKube reports whether a fleet has clusters outside OCM.
func HasKube(fleet ocmsim.Fleet) bool { return len(fleet.OpenShift)+len(fleet.ClusterAPI) > 0 }

// redirect leads an entry to the simulator, so that no file is read, no plugin runs and no repository is edited.
func redirect(e *desired.Entry, fleet ocmsim.Fleet) {
	if e.OpenShift != nil {
		name := e.Name
		if slices.ContainsFunc(fleet.OpenShift, func(c openshiftsim.Cluster) bool { return c.Name == e.OpenShift.Context }) {
			name = e.OpenShift.Context
		}
		e.OpenShift = &desired.Access{Secret: &kubeconfigSecret, Context: name}
	}
	if e.ClusterAPI != nil {
		name := cmp.Or(e.ClusterAPI.Context, "management")
		if len(fleet.ClusterAPI) == 1 {
			name = fleet.ClusterAPI[0].Name
		}
		e.ClusterAPI.Access, e.ClusterAPI.VersionFile = desired.Access{Secret: &kubeconfigSecret, Context: name}, ""
	}
}

// withoutWaits spares a run the real time that slow servers take. One that hangs is as unknown as one that is down.
func withoutWaits(fleet ocmsim.Fleet) ocmsim.Fleet {
	hurry := func(a *kubesim.Access) { a.Unreachable, a.Hanging, a.Latency = a.Unreachable || a.Hanging, false, 0 }
	fleet.OpenShift, fleet.ClusterAPI = slices.Clone(fleet.OpenShift), slices.Clone(fleet.ClusterAPI)
	for i := range fleet.OpenShift {
		hurry(&fleet.OpenShift[i].Access)
	}
	for i := range fleet.ClusterAPI {
		hurry(&fleet.ClusterAPI[i].Access)
	}
	return fleet
}

const starterHead = `# The simulated clusters outside OCM, each upgraded as soon as it can be.
$schema: /drover/fleet-1.yml
name: simulated
clusters:
`

const starterPolicy = "  upgradePolicy: {workloads: [%s], schedule: '* * * * *', conditions: {soakDays: 0}}\n"

// Starter returns a fleet file for the clusters outside OCM, which it reaches through a kubeconfig at this path.
func Starter(fleet ocmsim.Fleet, kubeconfig string) string {
	text := []byte(starterHead)
	for _, c := range fleet.OpenShift {
		text = fmt.Appendf(text, "- name: %q\n  openshift: {kubeconfig: %q, context: %[1]q}\n", c.Name, kubeconfig)
		text = fmt.Appendf(text, starterPolicy, "openshift")
	}
	for _, m := range fleet.ClusterAPI {
		text = fmt.Appendf(text, "- clusterApi: {kubeconfig: %q, context: %q}\n", kubeconfig, m.Name)
		if next := nextMinors(m); len(next) > 0 {
			text = fmt.Appendf(text, "  versions: [%s] # Made up, for the classes that list none.\n", strings.Join(next, ", "))
		}
		text = fmt.Appendf(text, starterPolicy, "kubernetes")
	}
	return string(text)
}

// nextMinors returns the first release of the minor after each cluster's.
func nextMinors(m capisim.Management) (releases []string) {
	for _, c := range m.WithDefaults().Clusters {
		v, _ := version.Parse(c.Version)
		releases = append(releases, fmt.Sprintf("%d.%d.0", v.Minor().X, v.Minor().Y+1))
	}
	slices.Sort(releases)
	return slices.Compact(releases)
}
