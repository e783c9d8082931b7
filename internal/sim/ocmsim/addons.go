package ocmsim

import (
	"maps"
	"slices"
)

// addonAPI serves add-ons in one of the two services, which spell their kinds differently.
type addonAPI struct {
	sim        *Sim
	base, kind string
}

func (s *Sim) addonRoutes(route router) {
	for _, api := range []addonAPI{{s, cm, "AddOn"}, {s, ao, "Addon"}} {
		route("GET "+api.base+"/addons", api.listCatalogue, paging("search", "order")...)
		route("GET "+api.base+clusterPath+"/addons", s.onCluster(api.listInstalled), paging("search", "order")...)
	}
}

type addonJSON struct {
	link
	Name    string `json:"name"`
	Version link   `json:"version"`
}

func (a Addon) field(name string) string {
	if name == "state" {
		return a.State
	}
	return a.ID
}

func (api addonAPI) listCatalogue(c *call) *reply {
	rows := func(*expr) (rows []Addon) {
		for _, id := range slices.Sorted(maps.Keys(api.sim.addons)) {
			versions := api.sim.addons[id]
			rows = append(rows, Addon{ID: id, Version: versions[len(versions)-1]})
		}
		return rows
	}
	return list(api.sim, c, listing[Addon]{kind: api.kind, fields: []string{"id"}, rows: rows}, func(a Addon) addonJSON {
		return addonJSON{object(api.kind, c.URL.Path, a.ID), a.ID, link{Kind: api.kind + "Version", ID: a.Version}}
	})
}

type installationJSON struct {
	link
	Addon   link   `json:"addon"`
	Version link   `json:"addon_version"`
	State   string `json:"state"`
}

func (api addonAPI) listInstalled(c *call, cl *cluster) *reply {
	if api.base == ao {
		// This service does not document a search here, so a client must not rely on it.
		if _, err := parseSearch(c.query.Get("search"), []string{"id", "state"}); err == nil {
			c.query.Del("search")
		}
	}
	kind := api.kind + "Installation"
	rows := func(*expr) []Addon { return slices.Clone(cl.Addons) }
	return list(api.sim, c, listing[Addon]{kind: kind, fields: []string{"id", "state"}, rows: rows}, func(a Addon) installationJSON {
		return installationJSON{
			object(kind, c.URL.Path, a.ID), link{Kind: api.kind + "Link", ID: a.ID}, link{Kind: api.kind + "Version", ID: a.Version}, a.State,
		}
	})
}
