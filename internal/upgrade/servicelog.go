package upgrade

import (
	"context"
	"fmt"

	"drover/internal/ocm"
	"drover/internal/problem"
	"drover/internal/upgrade/observe"
	"drover/internal/upgrade/plan"
)

// logOutage is how many failures in a row show that the service log is down for all.
const logOutage = 5

// tellOwners puts invalid labels into the service log of each cluster that they
// stop, since its owners may never see drover's output.
func (o *orgPass) tellOwners(ctx context.Context, d *observe.Draft) problem.List {
	var settings string
	if d.Settings.Failed() {
		settings = "No cluster of this organization is upgraded until its labels are corrected: " + observe.Describe(d.Settings) + "\n"
	}
	var failures problem.List
	inARow := 0
	for _, m := range d.Members {
		text := settings
		if m.Invalid != "" {
			text += "This cluster is not upgraded until its labels are corrected: " + m.Invalid + "\n"
		}
		if text == "" {
			continue
		}
		err := o.Cache.Tell(m.ID, text, o.At, func() error {
			_, err := o.reader.Discovery.LogOnce(ctx, ocm.ServiceLog{
				ClusterUUID: o.Clusters[m.ID].ExternalID, Service: plan.ByLabels.Integration(), Severity: "Moderate",
				Summary: "Cluster upgrade policy validation errors", Description: text[:len(text)-1],
			})
			return err
		})
		if err == nil {
			inARow = 0
			continue
		}
		failures = append(failures, o.failure(fmt.Errorf("write the service log of %s: %w", m.Name, err)))
		if inARow++; inARow == logOutage {
			break
		}
	}
	return failures
}
