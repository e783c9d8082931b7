package ocm

import (
	"cmp"
	"context"
	"net/url"
)

// AddonAPI names one of OCM's two add-on services.
type AddonAPI string

// The add-on services.
const (
	// AddonsV1 is the cluster service's, whose upgrade policies start at once.
	AddonsV1 AddonAPI = "v1"
	// AddonsV2 is the add-on service, whose upgrade plans start at a given time.
	AddonsV2 AddonAPI = "v2"
)

func (a AddonAPI) base() string {
	if a == AddonsV1 {
		return clustersAPI
	}
	return addonsAPI
}

func (a AddonAPI) clusterPath(id string) string { return a.base() + "/clusters/" + url.PathEscape(id) }

// Addons returns the catalogue: by add-on id, the version on offer, which may be empty.
func (c *Client) Addons(ctx context.Context, api AddonAPI) (map[string]string, error) {
	type wireAddon struct {
		ref
		Version ref `json:"version"`
	}
	listed, err := listAll[wireAddon](ctx, c, api.base()+"/addons", url.Values{"order": {"id"}})
	if err != nil {
		return nil, err
	}
	versions := make(map[string]string, len(listed))
	for _, a := range listed {
		versions[a.ID] = a.Version.ID
	}
	return versions, nil
}

// InstalledAddons returns the versions of a cluster's ready add-ons, by add-on id.
func (c *Client) InstalledAddons(ctx context.Context, api AddonAPI, clusterID string) (map[string]string, error) {
	type wireInstallation struct {
		ref
		State   string `json:"state"`
		Addon   ref    `json:"addon"`
		Version ref    `json:"addon_version"`
	}
	// Only one of the two services documents a search here, so the state is checked below.
	listed, err := listAll[wireInstallation](ctx, c, api.clusterPath(clusterID)+"/addons", url.Values{"order": {"id"}})
	if err != nil {
		return nil, err
	}
	versions := make(map[string]string, len(listed))
	for _, a := range listed {
		if a.State == "ready" {
			versions[cmp.Or(a.Addon.ID, a.ID)] = a.Version.ID
		}
	}
	return versions, nil
}
