package ocm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

const logRepeatsAfter = 24 * time.Hour

// ServiceLog is a message to a cluster's owners. ClusterUUID is the cluster's ExternalID, and
// Severity is Debug, Low, Moderate, Important or Critical.
type ServiceLog struct {
	ClusterUUID string `json:"cluster_uuid"`
	Service     string `json:"service_name"`
	Severity    string `json:"severity"`
	Summary     string `json:"summary"`
	Description string `json:"description"`
}

// LogOnce posts an entry unless the same one was posted in the last 24 hours.
// If it cannot find that out, it posts nothing.
func (c *Client) LogOnce(ctx context.Context, entry ServiceLog) (posted bool, err error) {
	if entry.ClusterUUID == "" {
		return false, errors.New("a service log needs the cluster's external id")
	}
	type wireLog struct {
		ref
		Description string `json:"description"`
	}
	// The description is too long for a URL, and is compared here instead.
	search := fmt.Sprintf("service_name=%s and severity=%s and summary=%s and created_at >= %s",
		quote(entry.Service), quote(entry.Severity), quote(entry.Summary),
		quote(c.cfg.Now().Add(-logRepeatsAfter).UTC().Format(time.RFC3339)))
	recent, err := listAll[wireLog](ctx, c, logsAPI+"/clusters/cluster_logs", url.Values{
		"cluster_uuid": {entry.ClusterUUID}, "orderBy": {"id"}, "search": {search},
	})
	if err != nil || slices.ContainsFunc(recent, func(l wireLog) bool { return l.Description == entry.Description }) {
		return false, err
	}
	_, err = c.write(ctx, call{method: http.MethodPost, path: logsAPI + "/cluster_logs", body: entry})
	return err == nil, err
}
