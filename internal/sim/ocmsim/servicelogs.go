package ocmsim

import (
	"cmp"
	"fmt"
	"slices"
)

type logEntry struct {
	link
	ClusterID   string `json:"cluster_id"`
	ClusterUUID string `json:"cluster_uuid"`
	ServiceName string `json:"service_name"`
	Severity    string `json:"severity"`
	Summary     string `json:"summary"`
	Description string `json:"description"`
	CreatedAt   string `json:"created_at"`
	Timestamp   string `json:"timestamp"`
}

func (e logEntry) field(name string) string {
	return fieldMap{
		"id": e.ID, "service_name": e.ServiceName, "severity": e.Severity, "summary": e.Summary,
		"description": e.Description, "created_at": e.CreatedAt,
	}[name]
}

func (s *Sim) logRoutes(route router) {
	params := paging("search", "order", "orderBy", "cluster_id", "cluster_uuid")
	route("POST "+sl+"/cluster_logs", s.postLog)
	route("GET "+sl+"/clusters/cluster_logs", s.listLogs, params...)
	route("GET "+sl+"/cluster_logs", func(*call) *reply { return bad("this is deprecated; use clusters/cluster_logs") }, params...)
}

func (s *Sim) loggedCluster(c *call, id, uuid string) (*cluster, *reply) {
	cl := cmp.Or(s.byUUID[uuid], s.byID[id])
	switch {
	case id == "" && uuid == "":
		return nil, bad("cluster_uuid or cluster_id is needed")
	case s.byUUID[uuid] == nil && s.byID[uuid] != nil:
		return nil, bad("cluster_uuid takes the external id, not the cluster's id")
	case cl == nil:
		return nil, notFound(c)
	}
	return cl, c.allowed(cl.OrgID)
}

func (s *Sim) postLog(c *call) *reply {
	var e logEntry
	if r := c.decode(&e, "cluster_id", "cluster_uuid", "service_name", "severity", "summary", "description"); r != nil {
		return r
	}
	cl, r := s.loggedCluster(c, e.ClusterID, e.ClusterUUID)
	switch {
	case r != nil:
		return r
	case e.Summary == "":
		return bad("a service log needs a summary")
	case !slices.Contains([]string{"Debug", "Low", "Moderate", "Important", "Critical"}, e.Severity):
		return bad("severity %q is unknown or deprecated", e.Severity)
	}
	e.link = object("ClusterLog", c.URL.Path, fmt.Sprintf("log-%09d", s.next()))
	e.ClusterID, e.ClusterUUID, e.CreatedAt, e.Timestamp = cl.ID, cl.ExternalID, stamp(s.now), stamp(s.now)
	s.after(s.faults.Lag, func() { cl.logs = append(cl.logs, e) })
	s.record(cl, Event{Kind: ServiceLogged, Client: c.account.ClientID, Key: e.Summary, Value: e.Description})
	return created(e)
}

func (s *Sim) listLogs(c *call) *reply {
	cl, r := s.loggedCluster(c, c.query.Get("cluster_id"), c.query.Get("cluster_uuid"))
	if r != nil {
		return r
	}
	return list(s, c, listing[logEntry]{
		kind: "ClusterLog", fields: []string{"service_name", "severity", "summary", "description", "created_at"},
		rows: func(*expr) []logEntry { return slices.Clone(cl.logs) },
	}, func(e logEntry) logEntry { return e })
}
