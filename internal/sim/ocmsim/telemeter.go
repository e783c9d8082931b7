package ocmsim

import (
	"strconv"
	"strings"
)

type sampleJSON struct {
	Metric map[string]string `json:"metric"`
	Value  [2]any            `json:"value"`
}

type vectorJSON struct {
	Status string `json:"status"`
	Data   struct {
		ResultType string       `json:"resultType"`
		Result     []sampleJSON `json:"result"`
	} `json:"data"`
}

// telemeter does not evaluate PromQL. It knows two questions by the series that they name, and
// narrows the answer by an organization="…" matcher.
func (s *Sim) telemeter(c *call) *reply {
	query := strings.Join(strings.Fields(c.query.Get("query")), "")
	alerts := strings.Contains(query, "alerts{") && strings.Contains(query, `alertstate="firing"`) && strings.Contains(query, `severity="critical"`)
	clusters, valid := s.queriedClusters(query)
	if !valid || alerts == strings.Contains(query, "cluster_version") {
		r := bad("the query must ask for firing critical alerts or for cluster_version")
		r.body = map[string]string{"status": "error", "errorType": "bad_data", "error": r.reason}
		return r
	}
	v := vectorJSON{Status: "success"}
	v.Data.ResultType, v.Data.Result = "vector", []sampleJSON{}
	add := func(cl *cluster, metric map[string]string) {
		metric["_id"], metric["organization"] = cl.ExternalID, cl.OrgID
		v.Data.Result = append(v.Data.Result, sampleJSON{metric, [2]any{s.now.Unix(), "1"}})
	}
	for _, cl := range clusters {
		switch {
		case cl.removed || cl.Silent || !c.account.reads(cl.OrgID):
		case alerts:
			for _, name := range cl.Alerts {
				add(cl, map[string]string{"alertname": name, "alertstate": "firing", "severity": "critical"})
			}
		default:
			add(cl, map[string]string{"version": cl.Version})
		}
	}
	return ok(v)
}

func (s *Sim) queriedClusters(query string) (clusters []*cluster, valid bool) {
	_, rest, narrowed := strings.Cut(query, "organization=")
	if !narrowed {
		return s.clusters, true
	}
	quoted, _ := strconv.QuotedPrefix(rest)
	id, err := strconv.Unquote(quoted)
	return s.byOrg("").find(id), err == nil
}
