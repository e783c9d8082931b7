package ocmsim

import (
	"cmp"
	"slices"
	"time"

	"drover/internal/lib/version"
)

const (
	manual = "manual"
	// minLead is the least time from now to next_run; exactly this much is enough.
	minLead = 5 * time.Minute
	// maxSkew is how many minors a node pool may trail its control plane.
	maxSkew = 2
)

type bookingJSON struct {
	Kind         string    `json:"kind"`
	Version      string    `json:"version"`
	ScheduleType string    `json:"schedule_type"`
	Type         string    `json:"type"`
	NextRun      time.Time `json:"next_run"`
	UpgradeType  string    `json:"upgrade_type"`
	ClusterID    string    `json:"cluster_id"`
	NodePoolID   string    `json:"node_pool_id"`
	AddonID      string    `json:"addon_id"`
}

// readBooking reads the body of a POST, and checks all that does not depend on the cluster's state.
func (api policyAPI) readBooking(c *call, cl *cluster) (Policy, *reply) {
	var b bookingJSON
	if r := c.decode(&b, api.fields...); r != nil {
		return Policy{}, r
	}
	p := Policy{
		NodePool: c.PathValue("pool"), Addon: b.AddonID, Plan: api.collection == addonPlans,
		Version: b.Version, NextRun: b.NextRun, Client: c.account.ClientID,
	}
	if api.collection == addonPolicies {
		p.NextRun = api.sim.now
	}
	return p, cmp.Or(api.checkTarget(c, cl, b), api.checkTiming(c, b))
}

func (api policyAPI) checkTarget(c *call, cl *cluster, b bookingJSON) *reply {
	if api.collection == classicPolicies {
		b.UpgradeType = cmp.Or(b.UpgradeType, api.upgradeType)
	}
	switch {
	case b.UpgradeType != api.upgradeType:
		return bad("upgrade_type must be %s here, not %q", api.upgradeType, b.UpgradeType)
	case b.ClusterID != "" && b.ClusterID != cl.ID, b.NodePoolID != "" && b.NodePoolID != c.PathValue("pool"):
		return bad("the body names another cluster or node pool than the path")
	case b.Version == "":
		return bad("a manual policy needs a version")
	case api.collection >= addonPolicies && cl.addon(b.AddonID) == nil:
		return bad("add-on %q is not installed on cluster %s", b.AddonID, cl.ID)
	case api.collection < addonPolicies && parsed(b.Version).IsZero():
		return bad("%q is not a raw version such as 4.17.9", b.Version)
	}
	return nil
}

func (api policyAPI) checkTiming(c *call, b bookingJSON) *reply {
	switch {
	case c.query.Has("dryRun") && !c.dryRun() && c.query.Get("dryRun") != "false":
		return bad("dryRun must be true or false")
	case cmp.Or(b.ScheduleType, b.Type) != manual:
		return bad("only manual policies may be created")
	case api.collection == addonPolicies, b.NextRun.IsZero() && c.dryRun():
	case b.NextRun.IsZero():
		return bad("a manual policy needs next_run")
	case b.NextRun.Before(api.sim.now.Add(minLead)):
		return bad("next_run %s is less than 5 minutes after %s", stamp(b.NextRun), stamp(api.sim.now))
	}
	return nil
}

// refuseBooking returns the first reason why the cluster cannot take a policy, or nil.
func (s *Sim) refuseBooking(c *call, cl *cluster, p Policy) *reply {
	if r := cmp.Or(cl.refuseUnlessReady(), cl.refuseBeside(c, p.conflictsWith)); r != nil {
		return r
	}
	target := parsed(p.Version)
	switch {
	case p.Addon != "":
		if !slices.Contains(s.addons[p.Addon], p.Version) {
			return bad("the catalogue has no version %s of add-on %s", p.Version, p.Addon)
		}
		return nil
	case p.NodePool != "":
		if parsed(cl.Version).Less(target) {
			return bad("node pool %s cannot go above its control plane's %s", p.NodePool, cl.Version)
		}
		return cl.refuseUnoffered(s.graph.offer(cl.poolPosition(p.NodePool)), p.Version)
	}
	return cmp.Or(cl.refuseUnoffered(s.offerTo(cl), p.Version), cl.refuseSkew(target.Minor()), s.refuseUnagreed(cl, target.Minor()))
}

func (p Policy) conflictsWith(other *policy) bool {
	switch {
	case p.Addon != other.Addon:
		return false
	case p.NodePool == other.NodePool:
		return true
	}
	// Pools may upgrade side by side, but not beside their control plane.
	return (p.NodePool == "" || other.NodePool == "") && !other.Automatic
}

// refuseBeside refuses a write if a policy is in its way. The client has lost a race if
// someone else booked that policy and no reply has shown it.
func (c *cluster) refuseBeside(from *call, inTheWay func(*policy) bool) *reply {
	i := slices.IndexFunc(c.policies, inTheWay)
	if i < 0 {
		return nil
	}
	p := c.policies[i]
	r := bad("cluster %s already has policy %s, which is %s", c.ID, p.ID, p.State)
	r.details = []map[string]string{{"Error_Key": "UpgradePolicyExists"}}
	return r.excusedIf(p.Client != from.account.ClientID && (!p.seen || !slices.Contains(c.listed, p)))
}

func (c *cluster) refuseUnoffered(o *offer, target string) *reply {
	if slices.Contains(o.upgrades, target) {
		return nil
	}
	return bad("version %s is not among the available upgrades", target).excusedIf(c.stale)
}

func (c *cluster) refuseSkew(target version.Minor) *reply {
	for _, pool := range c.NodePools {
		if minorsApart(parsed(pool.Version).Minor(), target) > maxSkew {
			return bad("%s is more than %d minors above node pool %s at %s", target, maxSkew, pool.ID, pool.Version)
		}
	}
	return nil
}
