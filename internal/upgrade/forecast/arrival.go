package forecast

import "drover/internal/lib/version"

// Arrival returns the hop with which the cluster, node pools included, comes to run a version or a later one
// within the horizon. It is zero for a cluster that does so already.
func (c Cluster) Arrival(v version.Version) (last Hop, arrives bool) {
	h, arrives := c.cluster.reaches(v)
	switch {
	case h == nil:
		return last, arrives
	case h.end.After(c.cluster.run.world.end):
		return last, false
	}
	return Hop{NodePool: h.pool, Version: h.to.String(), At: stamp(h.start), Done: stamp(h.end), Booked: h.listed, Inferred: h.inferred}, true
}

// Held says what keeps the cluster from a version where the forecast ends; "" if it is on its way.
func (c Cluster) Held(v version.Version) string {
	h, _ := c.cluster.blocker(v)
	if h.Reason == "" {
		return ""
	}
	return c.cluster.explain(h, v, 0)
}
