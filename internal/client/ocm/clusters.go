package ocm

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// Cluster is a managed cluster. On a hosted one, Version is the control plane's.
type Cluster struct {
	ID, ExternalID, Name, State, Product, SubscriptionID, Region string
	Channel, ChannelGroup, Version, VersionID                    string
	RoleARN, APIURL, ConsoleURL                                  string
	Hosted, STS                                                  bool
	// AvailableChannels is filled by Client.Cluster only: OCM leaves it out of lists.
	AvailableUpgrades, AvailableChannels []string
	// Nodes are the fewest that it should have.
	Nodes NodeCounts
	// EndOfLife is zero if unknown.
	EndOfLife time.Time
}

// NodePool is a group of workers of a hosted cluster. Its ID is unique only in that cluster.
type NodePool struct {
	ID, Version       string
	AvailableUpgrades []string
}

type wireVersion struct {
	ID                string   `json:"id"`
	RawID             string   `json:"raw_id"`
	ChannelGroup      string   `json:"channel_group"`
	EndOfLife         string   `json:"end_of_life_timestamp"`
	AvailableUpgrades []string `json:"available_upgrades"`
	AvailableChannels []string `json:"available_channels"`
}

type wireAddress struct {
	URL string `json:"url"`
}

type wireCluster struct {
	ref
	ExternalID       string      `json:"external_id"`
	Name             string      `json:"name"`
	State            string      `json:"state"`
	Channel          string      `json:"channel"`
	OpenShiftVersion string      `json:"openshift_version"`
	Product          ref         `json:"product"`
	Subscription     ref         `json:"subscription"`
	Region           ref         `json:"region"`
	Version          wireVersion `json:"version"`
	API              wireAddress `json:"api"`
	Console          wireAddress `json:"console"`
	Hypershift       struct {
		Enabled bool `json:"enabled"`
	} `json:"hypershift"`
	Nodes struct {
		Master    int `json:"master"`
		Infra     int `json:"infra"`
		Compute   int `json:"compute"`
		Autoscale struct {
			Min int `json:"min_replicas"`
		} `json:"autoscale_compute"`
	} `json:"nodes"`
	AWS struct {
		STS struct {
			Enabled bool   `json:"enabled"`
			RoleARN string `json:"role_arn"`
		} `json:"sts"`
	} `json:"aws"`
}

func (w wireCluster) cluster() Cluster {
	return Cluster{
		ID: w.ID, ExternalID: w.ExternalID, Name: w.Name, State: w.State,
		Product: w.Product.ID, SubscriptionID: w.Subscription.ID, Region: w.Region.ID,
		Channel: w.Channel, ChannelGroup: w.Version.ChannelGroup,
		Version: cmp.Or(w.Version.RawID, w.OpenShiftVersion), VersionID: w.Version.ID,
		RoleARN: w.AWS.STS.RoleARN, APIURL: w.API.URL, ConsoleURL: w.Console.URL,
		Hosted: w.Hypershift.Enabled, STS: w.AWS.STS.Enabled,
		AvailableUpgrades: w.Version.AvailableUpgrades, AvailableChannels: w.Version.AvailableChannels,
		Nodes:     NodeCounts{Master: w.Nodes.Master, Infra: w.Nodes.Infra, Compute: cmp.Or(w.Nodes.Autoscale.Min, w.Nodes.Compute)},
		EndOfLife: timeOrZero(w.Version.EndOfLife),
	}
}

// timeOrZero keeps one odd timestamp from failing a whole list.
func timeOrZero(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return time.Time{}
	}
	return t.UTC()
}

func clusterPath(id string) string { return clustersAPI + "/clusters/" + url.PathEscape(id) }

// Clusters returns the managed OSD and ROSA clusters of these subscriptions, in any state.
func (c *Client) Clusters(ctx context.Context, subscriptionIDs []string) ([]Cluster, error) {
	batches := inBatches("subscription.id", subscriptionIDs)
	return gather(ctx, c, len(batches), func(ctx context.Context, i int) ([]Cluster, error) {
		listed, err := listAll[wireCluster](ctx, c, clustersAPI+"/clusters", url.Values{
			"order": {"creation_timestamp"}, "search": {"managed='true' and product.id in ('osd','rosa') and " + batches[i]},
		})
		return convert(listed, wireCluster.cluster), err
	})
}

// OrgClusters returns an organization's managed OSD and ROSA clusters, in any state.
func (c *Client) OrgClusters(ctx context.Context, orgID string) ([]Cluster, error) {
	listed, err := listAll[wireCluster](ctx, c, clustersAPI+"/clusters", url.Values{
		"order": {"creation_timestamp"}, "search": {"managed='true' and product.id in ('osd','rosa','hypershift') and organization.id=" + quote(orgID)},
	})
	return convert(listed, wireCluster.cluster), err
}

// Cluster returns one cluster, with its available channels.
func (c *Client) Cluster(ctx context.Context, id string) (Cluster, error) {
	var w wireCluster
	if err := c.get(ctx, clusterPath(id), &w); err != nil {
		return Cluster{}, err
	}
	if w.ID != id {
		return Cluster{}, fmt.Errorf("GET %s: the reply is not that cluster", clusterPath(id))
	}
	return w.cluster(), nil
}

// NodePools returns the node pools of a hosted cluster.
func (c *Client) NodePools(ctx context.Context, clusterID string) ([]NodePool, error) {
	type wirePool struct {
		ref
		Version wireVersion `json:"version"`
	}
	listed, err := listAll[wirePool](ctx, c, clusterPath(clusterID)+"/node_pools", url.Values{"order": {"id"}})
	if err != nil {
		return nil, err
	}
	return convert(listed, func(p wirePool) NodePool {
		return NodePool{ID: p.ID, Version: p.Version.RawID, AvailableUpgrades: p.Version.AvailableUpgrades}
	}), nil
}

// SwitchChannel moves a cluster to an update channel, such as stable-4.21.
func (c *Client) SwitchChannel(ctx context.Context, clusterID, channel string) error {
	_, err := c.write(ctx, call{method: http.MethodPatch, path: clusterPath(clusterID), body: map[string]string{"channel": channel}})
	return err
}
