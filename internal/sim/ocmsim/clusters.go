package ocmsim

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const clusterPath = "/clusters/{cluster}"

type clusterHandler func(*call, *cluster) *reply

func (s *Sim) clusterRoutes(route router) {
	route("GET "+cm+"/clusters", s.listClusters, paging("search", "order")...)
	route("GET "+cm+clusterPath, s.onCluster(s.getCluster))
	route("PATCH "+cm+clusterPath, s.onCluster(s.switchChannel))
	route("GET "+cm+clusterPath+"/external_configuration/labels", s.onCluster(s.listExternalLabels), paging()...)
	route("GET "+cm+clusterPath+"/node_pools", s.onCluster(s.listPools), paging("search", "order")...)
	route("GET "+cm+clusterPath+"/node_pools/{pool}", s.onCluster(s.getPool))
	route("GET "+cm+"/versions", s.listVersions, paging("search", "order")...)
}

// onCluster finds the cluster and the node pool that the path names, and checks the caller's rights.
func (s *Sim) onCluster(h clusterHandler) handler {
	return func(c *call) *reply {
		cl := s.byID[c.PathValue("cluster")]
		if cl == nil || cl.removed {
			return notFound(c)
		}
		if r := c.allowed(cl.OrgID); r != nil {
			return r
		}
		if !cl.Hosted && strings.Contains(c.Pattern, "/node_pools") {
			return bad("cluster %s is not hosted, so it has no node pools", cl.ID)
		}
		if pool := c.PathValue("pool"); pool != "" && cl.pool(pool) == nil {
			return refuse(http.StatusNotFound, "cluster %s has no node pool %q", cl.ID, pool)
		}
		return h(c, cl)
	}
}

func (c *cluster) href() string { return cm + "/clusters/" + c.ID }

func (c *cluster) field(name string) string {
	switch name {
	case "id":
		return c.ID
	case "name":
		return c.Name
	case "external_id":
		return c.ExternalID
	case "state":
		return c.State
	case "managed":
		return strconv.FormatBool(!c.Unmanaged)
	case "product.id":
		return c.Product
	case "subscription.id":
		return c.SubscriptionID
	case "organization.id":
		return c.OrgID
	case "creation_timestamp":
		return c.created
	case "region.id":
		return c.Region
	case "hypershift.enabled":
		return strconv.FormatBool(c.Hosted)
	case "aws.sts.enabled":
		return strconv.FormatBool(c.STS)
	}
	return c.Facts[name]
}

type clusterJSON struct {
	link
	Name          string      `json:"name"`
	DisplayName   string      `json:"display_name"`
	ExternalID    string      `json:"external_id"`
	Created       string      `json:"creation_timestamp"`
	State         string      `json:"state"`
	Managed       bool        `json:"managed"`
	Product       link        `json:"product"`
	Subscription  link        `json:"subscription"`
	Region        link        `json:"region"`
	CloudProvider link        `json:"cloud_provider"`
	API           urlJSON     `json:"api"`
	Console       urlJSON     `json:"console"`
	Hypershift    enabledJSON `json:"hypershift"`
	AWS           awsJSON     `json:"aws,omitzero"`
	Nodes         nodesJSON   `json:"nodes"`
	Channel       string      `json:"channel"`
	Version       versionJSON `json:"version"`
}

type urlJSON struct {
	URL string `json:"url"`
}

type enabledJSON struct {
	Enabled bool `json:"enabled"`
}

type awsJSON struct {
	STS struct {
		enabledJSON
		RoleARN string `json:"role_arn"`
	} `json:"sts"`
}

type versionJSON struct {
	link
	RawID        string   `json:"raw_id"`
	ChannelGroup string   `json:"channel_group"`
	Upgrades     []string `json:"available_upgrades,omitempty"`
	Channels     []string `json:"available_channels,omitempty"`
	EndOfLife    string   `json:"end_of_life_timestamp,omitempty"`
}

func (s *Sim) renderVersion(at position) versionJSON {
	group, _, _ := strings.Cut(at.channel, "-")
	id, o := "openshift-v"+at.version, s.graph.offer(at)
	if group != "stable" {
		id += "-" + group
	}
	return versionJSON{
		link: link{Kind: "Version", ID: id}, RawID: at.version, ChannelGroup: group,
		Upgrades: o.upgrades, EndOfLife: stamp(s.fleet.EndOfLife[o.minor]),
	}
}

func (s *Sim) renderCluster(c *cluster, channel string) clusterJSON {
	c.stale = channel != c.Channel
	j := clusterJSON{
		link: object("Cluster", cm+"/clusters", c.ID), Name: c.Name, DisplayName: c.DisplayName, ExternalID: c.ExternalID,
		Created: c.created, State: c.State, Managed: !c.Unmanaged, Hypershift: enabledJSON{c.Hosted},
		Product: link{Kind: "ProductLink", ID: c.Product}, Subscription: link{Kind: "SubscriptionLink", ID: c.SubscriptionID},
		Region: link{Kind: "CloudRegionLink", ID: c.Region}, CloudProvider: link{Kind: "CloudProviderLink", ID: "aws"},
		API: urlJSON{"https://api." + c.Name + ".invalid:6443"}, Console: urlJSON{"https://console." + c.Name + ".invalid"},
		Nodes: c.nodes(), Channel: channel, Version: s.renderVersion(position{version: c.Version, channel: channel}),
	}
	if c.STS {
		j.AWS.STS.Enabled, j.AWS.STS.RoleARN = true, "arn:aws:iam::123456789012:role/ManagedOpenShift-Installer-Role"
	}
	return j
}

func (s *Sim) listClusters(c *call) *reply {
	return list(s, c, listing[*cluster]{
		kind: "Cluster", cache: s.clusterRows,
		fields: []string{
			"id", "name", "external_id", "state", "managed", "product.id", "subscription.id", "organization.id", "creation_timestamp",
		},
		rows: func(search *expr) []*cluster {
			rows := s.candidates(c, search, byKey("subscription.id", s.bySubscription), byKey("id", s.byID), byKey("external_id", s.byUUID),
				index{"name", func(name string) []*cluster { return s.byName[name] }}, s.byOrg("organization.id"))
			return slices.DeleteFunc(rows, func(cl *cluster) bool { return cl.removed })
		},
	}, func(cl *cluster) clusterJSON { return s.renderCluster(cl, cl.listedChannel) })
}

func (s *Sim) offerTo(c *cluster) *offer {
	return s.graph.offer(position{version: c.Version, channel: c.Channel})
}

func (s *Sim) getCluster(_ *call, cl *cluster) *reply {
	j := s.renderCluster(cl, cl.Channel)
	j.Version.Channels = s.offerTo(cl).channels
	return ok(j)
}

func (c *cluster) refuseUnlessReady() *reply {
	if c.State == ready {
		return nil
	}
	return bad("cluster %s is %s, not ready", c.ID, c.State).excusedIf(c.stale)
}

func (s *Sim) switchChannel(c *call, cl *cluster) *reply {
	var body struct{ Kind, Channel string }
	if r := c.decode(&body, "channel"); r != nil {
		return r
	}
	if _, valid := parseChannel(body.Channel); !valid {
		return bad("%q is not a channel such as stable-4.17", body.Channel)
	}
	if !slices.Contains(s.offerTo(cl).channels, body.Channel) {
		return bad("channel %s is not available to version %s", body.Channel, cl.Version).excusedIf(cl.stale)
	}
	if r := cl.refuseUnlessReady(); r != nil {
		return r
	}
	if r := cl.refuseBeside(c, func(p *policy) bool { return p.Addon == "" }); r != nil {
		return r
	}
	if body.Channel != cl.Channel {
		s.record(cl, Event{Kind: ChannelSwitched, Client: c.account.ClientID, From: cl.Channel, Channel: body.Channel})
		cl.Channel = body.Channel
		s.after(s.faults.Lag, func() { cl.listedChannel = cl.Channel })
	}
	return s.getCluster(c, cl)
}

func (s *Sim) listExternalLabels(c *call, cl *cluster) *reply {
	return page(s, c, "Label", slices.Sorted(maps.Keys(cl.ExternalLabels)), func(key string) labelJSON {
		id := strconv.FormatUint(hash(key), 16)
		return labelJSON{link: object("Label", c.URL.Path, id), Key: key, Value: cl.ExternalLabels[key]}
	})
}

type poolJSON struct {
	link
	Version versionJSON `json:"version"`
}

func (p NodePool) field(string) string { return p.ID }

func (c *cluster) poolPosition(id string) position {
	return position{c.pool(id).Version, c.Channel, true}
}

func (s *Sim) renderPool(cl *cluster, id string) poolJSON {
	return poolJSON{object("NodePool", cl.href()+"/node_pools", id), s.renderVersion(cl.poolPosition(id))}
}

func (s *Sim) listPools(c *call, cl *cluster) *reply {
	rows := func(*expr) []NodePool { return slices.Clone(cl.NodePools) }
	return list(s, c, listing[NodePool]{kind: "NodePool", fields: []string{"id"}, rows: rows},
		func(p NodePool) poolJSON { return s.renderPool(cl, p.ID) })
}

func (s *Sim) getPool(c *call, cl *cluster) *reply { return ok(s.renderPool(cl, c.PathValue("pool"))) }

func (s *Sim) listVersions(c *call) *reply {
	fields := []string{"raw_id", "channel_group"}
	search, err := parseSearch(c.query.Get("search"), fields)
	groups := search.pinned("channel_group")
	if err == nil && c.account.Organization == "" && !slices.Equal(groups, []string{"stable"}) {
		return refuse(http.StatusForbidden, "an account with no organization may list only stable versions")
	}
	found := map[string]fieldMap{}
	for ch, releases := range s.graph.channels {
		for _, v := range releases {
			id := v.String() + "-" + ch.group
			found[id] = fieldMap{"id": id, "raw_id": v.String(), "channel_group": ch.group}
		}
	}
	rows := func(*expr) (rows []fieldMap) {
		for _, id := range slices.Sorted(maps.Keys(found)) {
			rows = append(rows, found[id])
		}
		return rows
	}
	return list(s, c, listing[fieldMap]{kind: "Version", fields: fields, rows: rows}, func(v fieldMap) versionJSON {
		own := channel{v["channel_group"], parsed(v["raw_id"]).Minor()}
		return s.renderVersion(position{version: v["raw_id"], channel: own.String()})
	})
}
