package ocm

import (
	"context"
	"net/http"
	"net/url"
)

// Gate is something to agree to before a cluster may enter the minor version Minor.
type Gate struct {
	ID, Label, Minor, Condition, Description, DocumentationURL string
	STSOnly                                                    bool
}

type wireGate struct {
	ref
	Kind             string `json:"kind"`
	Label            string `json:"label"`
	Minor            string `json:"version_raw_id_prefix"`
	Condition        string `json:"cluster_condition"`
	Description      string `json:"description"`
	DocumentationURL string `json:"documentation_url"`
	STSOnly          bool   `json:"sts_only"`
}

func (g wireGate) gate() Gate {
	return Gate{
		ID: g.ID, Label: g.Label, Minor: g.Minor, Condition: g.Condition,
		Description: g.Description, DocumentationURL: g.DocumentationURL, STSOnly: g.STSOnly,
	}
}

type wireAgreement struct {
	ID   string `json:"id,omitempty"`
	Gate ref    `json:"version_gate"`
}

func (a wireAgreement) key() string { return a.ID }

// Gates returns the version gates of all minor versions.
func (c *Client) Gates(ctx context.Context) ([]Gate, error) {
	listed, err := listAll[wireGate](ctx, c, clustersAPI+"/version_gates", url.Values{"order": {"id"}})
	if err != nil {
		return nil, err
	}
	return convert(listed, wireGate.gate), nil
}

// AgreedGates returns the ids of the gates agreed for a cluster.
func (c *Client) AgreedGates(ctx context.Context, clusterID string) ([]string, error) {
	listed, err := listAll[wireAgreement](ctx, c, clusterPath(clusterID)+"/gate_agreements", nil)
	if err != nil {
		return nil, err
	}
	return convert(listed, func(a wireAgreement) string { return a.Gate.ID }), nil
}

// AgreeGate agrees to a gate that AgreedGates does not list. It takes OCM up to two minutes to count.
func (c *Client) AgreeGate(ctx context.Context, clusterID, gateID string) error {
	_, err := c.write(ctx, call{
		method: http.MethodPost, path: clusterPath(clusterID) + "/gate_agreements", body: wireAgreement{Gate: ref{gateID}},
	})
	return err
}
