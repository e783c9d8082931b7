package ocmsim

import (
	"slices"
	"strconv"
)

func (s *Sim) healthRoutes(route router) {
	route("GET "+cm+clusterPath+"/limited_support_reasons", s.onCluster(s.listLimitedSupport), paging()...)
	route("GET "+cm+clusterPath+"/metric_queries/alerts", s.onCluster(queryAlerts))
	route("GET "+cm+clusterPath+"/metric_queries/cluster_operators", s.onCluster(queryOperators))
	route("GET "+cm+clusterPath+"/metric_queries/nodes", s.onCluster(queryNodes))
}

type nodesJSON struct {
	Master  int `json:"master,omitempty"`
	Infra   int `json:"infra,omitempty"`
	Compute int `json:"compute"`
}

// nodes are those that the cluster should have.
func (c *cluster) nodes() nodesJSON {
	if c.Hosted {
		return nodesJSON{Compute: 3}
	}
	return nodesJSON{Master: 3, Infra: 2, Compute: 3}
}

func (s *Sim) listLimitedSupport(c *call, cl *cluster) *reply {
	type reasonJSON struct {
		link
		Summary string `json:"summary"`
	}
	return page(s, c, "LimitedSupportReason", slices.Clone(cl.LimitedSupport), func(summary string) reasonJSON {
		return reasonJSON{object("LimitedSupportReason", c.URL.Path, strconv.FormatUint(hash(summary), 16)), summary}
	})
}

// reported is the answer to a metric query, which is empty for a cluster that sends no telemetry.
func reported[T any](cl *cluster, field string, items []T) *reply {
	if cl.Silent {
		return ok(struct{}{})
	}
	return ok(map[string][]T{field: items})
}

func queryAlerts(_ *call, cl *cluster) *reply {
	type alertJSON struct {
		Name     string `json:"name"`
		Severity string `json:"severity"`
	}
	// Watchdog fires on every sound cluster.
	alerts := []alertJSON{{"Watchdog", "none"}}
	for _, name := range cl.Alerts {
		alerts = append(alerts, alertJSON{name, "critical"})
	}
	return reported(cl, "alerts", alerts)
}

func queryOperators(_ *call, cl *cluster) *reply {
	type operatorJSON struct {
		Name      string `json:"name"`
		Condition string `json:"condition"`
		Version   string `json:"version"`
	}
	var operators []operatorJSON
	for _, name := range []string{"dns", "ingress", "network"} {
		if !slices.Contains(cl.DegradedOperators, name) {
			operators = append(operators, operatorJSON{name, "available", cl.Version})
		}
	}
	for _, name := range cl.DegradedOperators {
		operators = append(operators, operatorJSON{name, "degraded", cl.Version})
	}
	return reported(cl, "operators", operators)
}

func queryNodes(_ *call, cl *cluster) *reply {
	type countJSON struct {
		Type   string `json:"type"`
		Amount int    `json:"amount"`
	}
	nodes := cl.nodes()
	counts := []countJSON{{"compute", max(nodes.Compute-cl.MissingNodes, 0)}}
	if !cl.Hosted {
		counts = append(counts, countJSON{"infra", nodes.Infra}, countJSON{"master", nodes.Master})
	}
	return reported(cl, "nodes", counts)
}
