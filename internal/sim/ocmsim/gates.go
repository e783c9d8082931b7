package ocmsim

import (
	"net/http"
	"slices"
	"time"

	"drover/internal/lib/version"
)

// agreementLag is how long an agreement takes to count.
const agreementLag = 2 * time.Minute

type gate struct {
	Gate
	minor     version.Minor
	condition *expr
}

type agreement struct {
	gate         *gate
	at, listedAt time.Time
	// seen is set once a list has shown it, which makes a repeat a mistake.
	seen bool
}

// newGate takes a gate that has been checked.
func newGate(spec Gate) *gate {
	g := &gate{Gate: spec.withDefaults()}
	g.minor, _ = version.ParseMinor(g.Minor)
	g.condition, _ = parseSearch(g.Condition, nil)
	return g
}

func (s *Sim) gate(id string) *gate {
	if i := slices.IndexFunc(s.gates, func(g *gate) bool { return g.ID == id }); i >= 0 {
		return s.gates[i]
	}
	return nil
}

func (c *cluster) agreement(g *gate) *agreement {
	if i := slices.IndexFunc(c.agreements, func(a *agreement) bool { return a.gate == g }); i >= 0 {
		return c.agreements[i]
	}
	return nil
}

func (g *gate) field(name string) string {
	return fieldMap{"id": g.ID, "version_raw_id_prefix": g.Minor, "label": g.Label}[name]
}

func (g *gate) appliesTo(c *cluster) bool {
	if g.STSOnly {
		return c.STS
	}
	return g.condition.matches(c)
}

func (g *gate) reachedBy(c *cluster) bool { return g.minor.Compare(parsed(c.Version).Minor()) <= 0 }

// refuseUnagreed refuses an upgrade that crosses a gate with no agreement in effect.
func (s *Sim) refuseUnagreed(c *cluster, target version.Minor) *reply {
	var missing []gateJSON
	for _, g := range s.gates {
		if g.minor != target || g.reachedBy(c) || !g.appliesTo(c) {
			continue
		}
		if a := c.agreement(g); a == nil || s.now.Before(a.at.Add(agreementLag)) {
			missing = append(missing, g.render())
		}
	}
	if missing == nil {
		return nil
	}
	r := decline(http.StatusBadRequest, "there are missing version gate agreements for this cluster")
	r.details = missing
	return r
}

type gateJSON struct {
	link
	Prefix        string `json:"version_raw_id_prefix"`
	Label         string `json:"label"`
	Value         string `json:"value"`
	STSOnly       bool   `json:"sts_only"`
	Condition     string `json:"cluster_condition,omitempty"`
	Description   string `json:"description"`
	Documentation string `json:"documentation_url"`
}

func (g *gate) render() gateJSON {
	return gateJSON{
		link: object("VersionGate", cm+"/version_gates", g.ID), Prefix: g.Minor, Label: g.Label, Value: g.Minor,
		STSOnly: g.STSOnly, Condition: g.Condition, Description: g.Description, Documentation: "https://docs.invalid/" + g.ID,
	}
}

type agreementJSON struct {
	link
	At   string   `json:"agreed_timestamp"`
	Gate gateJSON `json:"version_gate"`
}

func (a *agreement) render(collection string) agreementJSON {
	return agreementJSON{object("VersionGateAgreement", collection, "agreement-"+a.gate.ID), stamp(a.at), a.gate.render()}
}

func (s *Sim) gateRoutes(route router) {
	route("GET "+cm+"/version_gates", s.listGates, paging("search", "order")...)
	route("GET "+cm+clusterPath+"/gate_agreements", s.onCluster(s.listAgreements), paging()...)
	route("POST "+cm+clusterPath+"/gate_agreements", s.onCluster(s.agree))
}

func (s *Sim) listGates(c *call) *reply {
	return list(s, c, listing[*gate]{
		kind: "VersionGate", fields: []string{"id", "version_raw_id_prefix", "label", "creation_timestamp"},
		rows: func(*expr) []*gate { return slices.Clone(s.gates) },
	}, (*gate).render)
}

func (s *Sim) listAgreements(c *call, cl *cluster) *reply {
	rows := slices.DeleteFunc(slices.Clone(cl.agreements), func(a *agreement) bool { return s.now.Before(a.listedAt) })
	return page(s, c, "VersionGateAgreement", rows, func(a *agreement) agreementJSON {
		a.seen = true
		return a.render(c.URL.Path)
	})
}

func (s *Sim) agree(c *call, cl *cluster) *reply {
	var body struct {
		Kind string                    `json:"kind"`
		Gate struct{ Kind, ID string } `json:"version_gate"`
	}
	if r := c.decode(&body, "version_gate"); r != nil {
		return r
	}
	g := s.gate(body.Gate.ID)
	if g == nil {
		return refuse(http.StatusNotFound, "there is no version gate %q", body.Gate.ID)
	}
	if g.reachedBy(cl) {
		return bad("cluster %s has already reached %s", cl.ID, g.Minor).excusedIf(cl.stale)
	}
	if a := cl.agreement(g); a != nil {
		// A client that lists first cannot know of an agreement that the list holds back.
		return bad("gate %s is already agreed to", g.ID).excusedIf(!a.seen && a.listedAt.After(a.at))
	}
	a := &agreement{gate: g, at: s.now, listedAt: s.now.Add(s.faults.Lag)}
	cl.agreements = append(cl.agreements, a)
	s.record(cl, Event{Kind: Agreed, Client: c.account.ClientID, Gate: g.ID})
	return created(a.render(c.URL.Path))
}
