package upgrade

import (
	"context"
	"fmt"

	"drover/internal/ocm"
	"drover/internal/problem"
	"drover/internal/upgrade/observe"
	"drover/internal/upgrade/plan"
)

// tellOwners puts invalid labels into the service log of each cluster that they
// stop, since its owners may never see drover's output.
func (o *orgPass) tellOwners(ctx context.Context, d *observe.Draft) problem.List {
	var settings string
	if d.Settings.Failed() {
		settings = "No cluster of this organization is upgraded until its labels are corrected: " + observe.Describe(d.Settings) + "\n"
	}
	for _, m := range d.Members {
		text := settings
		if m.Invalid != "" {
			text += "This cluster is not upgraded until its labels are corrected: " + m.Invalid + "\n"
		}
		if text == "" {
			continue
		}
		_, err := o.reader.Discovery.LogOnce(ctx, ocm.ServiceLog{
			ClusterUUID: o.Clusters[m.ID].ExternalID, Service: plan.ByLabels.Integration(), Severity: "Moderate",
			Summary: "Cluster upgrade policy validation errors", Description: text[:len(text)-1],
		})
		if err != nil {
			// The next would most likely fail too, and the next pass tries again.
			return problem.List{o.failure(fmt.Errorf("write the service log of %s: %w", m.Name, err))}
		}
	}
	return nil
}
