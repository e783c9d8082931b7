package ocmsim

import (
	"cmp"
	"net/http"
	"slices"
)

// collection is one of the five places where policies live.
type collection int

const (
	classicPolicies collection = iota
	controlPlanePolicies
	poolPolicies
	addonPolicies
	addonPlans
)

// shape is how a collection looks in the API.
type shape struct {
	path, kind, upgradeType string
	// fields may be in the body of a POST.
	fields []string
}

func (k collection) shape() shape {
	fields := func(more ...string) []string { return append(more, "version", "cluster_id") }
	switch k {
	case classicPolicies:
		return shape{cm + clusterPath + "/upgrade_policies", "UpgradePolicy", "OSD", fields("schedule_type", "next_run", "upgrade_type")}
	case controlPlanePolicies:
		return shape{cm + clusterPath + "/control_plane/upgrade_policies", "ControlPlaneUpgradePolicy", "ControlPlane",
			fields("schedule_type", "next_run", "upgrade_type")}
	case poolPolicies:
		return shape{cm + clusterPath + "/node_pools/{pool}/upgrade_policies", "NodePoolUpgradePolicy", "NodePool",
			fields("schedule_type", "next_run", "upgrade_type", "node_pool_id")}
	case addonPolicies:
		return shape{cm + clusterPath + "/addon_upgrade_policies", "AddonUpgradePolicy", "ADDON", fields("schedule_type", "addon_id", "upgrade_type")}
	default:
		return shape{ao + clusterPath + "/upgrade_plans", "UpgradePlan", "", fields("type", "addon_id", "next_run")}
	}
}

func (p *policy) collection() collection {
	switch {
	case p.Plan:
		return addonPlans
	case p.Addon != "":
		return addonPolicies
	case p.NodePool != "":
		return poolPolicies
	case p.cluster.Hosted:
		return controlPlanePolicies
	}
	return classicPolicies
}

// policyAPI serves one collection.
type policyAPI struct {
	sim *Sim
	collection
	shape
}

func (s *Sim) policyRoutes(route router) {
	for k := classicPolicies; k <= addonPlans; k++ {
		api := policyAPI{s, k, k.shape()}
		route("GET "+api.path, api.guard(api.list), paging()...)
		route("POST "+api.path, api.guard(api.create), "dryRun")
		route("GET "+api.path+"/{policy}", api.onPolicy(api.get))
		route("DELETE "+api.path+"/{policy}", api.onPolicy(api.delete))
		if api.separateState() {
			route("GET "+api.path+"/{policy}/state", api.onPolicy(func(_ *call, p *policy) *reply { return ok(p.showState()) }))
		}
	}
}

func (k collection) separateState() bool { return k == classicPolicies || k == addonPolicies }

func (api policyAPI) guard(h clusterHandler) handler {
	return api.sim.onCluster(func(c *call, cl *cluster) *reply {
		if api.collection == classicPolicies && cl.Hosted || api.collection == controlPlanePolicies && !cl.Hosted {
			return bad("cluster %s is of the wrong kind for a %s", cl.ID, api.kind)
		}
		return h(c, cl)
	})
}

func (api policyAPI) holds(c *call, p *policy) bool {
	return p.collection() == api.collection && p.NodePool == c.PathValue("pool")
}

func (api policyAPI) onPolicy(h func(*call, *policy) *reply) handler {
	return api.guard(func(c *call, cl *cluster) *reply {
		for _, p := range cl.policies {
			if p.ID == c.PathValue("policy") && api.holds(c, p) {
				return h(c, p)
			}
		}
		return notFound(c)
	})
}

func (api policyAPI) list(c *call, cl *cluster) *reply {
	rows := slices.DeleteFunc(slices.Clone(cl.listed), func(p *policy) bool { return !api.holds(c, p) })
	return page(api.sim, c, api.kind, rows, api.render)
}

func (api policyAPI) get(_ *call, p *policy) *reply { return ok(api.render(p)) }

func (api policyAPI) delete(c *call, p *policy) *reply {
	if running(p.State) {
		// Where lists lag, whoever booked it cannot see that it has started, and is right to try.
		race := p.seenState != "" && !running(p.seenState) || !slices.Contains(p.cluster.listed, p)
		return bad("policy %s is %s and cannot be deleted", p.ID, p.State).excusedIf(race)
	}
	api.sim.cancel(p, c.account.ClientID, api.sim.faults.Lag)
	return noContent()
}

func (api policyAPI) create(c *call, cl *cluster) *reply {
	spec, r := api.readBooking(c, cl)
	if r == nil {
		r = api.sim.refuseBooking(c, cl, spec)
	}
	switch {
	case r != nil:
		return r
	case c.dryRun():
		return &reply{status: cmp.Or(api.sim.faults.DryRunStatus, http.StatusNoContent)}
	}
	return created(api.render(api.sim.book(cl, spec, api.sim.faults.Lag)))
}

type stateJSON struct {
	Kind        string `json:"kind"`
	Value       string `json:"value"`
	Description string `json:"description"`
}

func (p *policy) showState() stateJSON {
	p.seenState = p.State
	return stateJSON{"UpgradePolicyState", p.State, "The upgrade is " + p.State + "."}
}

type policyJSON struct {
	link
	ClusterID    string `json:"cluster_id"`
	NodePoolID   string `json:"node_pool_id,omitempty"`
	AddonID      string `json:"addon_id,omitempty"`
	Version      string `json:"version,omitempty"`
	ScheduleType string `json:"schedule_type,omitempty"`
	Type         string `json:"type,omitempty"`
	Schedule     string `json:"schedule,omitempty"`
	NextRun      string `json:"next_run,omitempty"`
	UpgradeType  string `json:"upgrade_type,omitempty"`
	// State is an object, a plain string in a plan, or absent where it has a URL of its own.
	State any `json:"state,omitempty"`
}

func (api policyAPI) render(p *policy) policyJSON {
	j := policyJSON{
		link: link{Kind: api.kind, ID: p.ID, Extra: true}, ClusterID: p.cluster.ID, NodePoolID: p.NodePool, AddonID: p.Addon,
		Version: p.Version, ScheduleType: manual, Schedule: p.Schedule, NextRun: stamp(p.NextRun), UpgradeType: api.upgradeType,
	}
	if p.Automatic {
		j.ScheduleType = "automatic"
	}
	if p.CVE {
		j.UpgradeType = "ControlPlaneCVE"
	}
	switch {
	case p.Plan:
		j.Type, j.ScheduleType, j.State = j.ScheduleType, "", p.showState().Value
	case !api.separateState():
		j.State = p.showState()
	}
	p.seen = true
	return j
}
