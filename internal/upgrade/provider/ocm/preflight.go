package ocm

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	api "drover/internal/client/ocm"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

// errNoTelemetry keeps a cluster that reports nothing from passing as sound.
var errNoTelemetry = errors.New("OCM has no telemetry of the cluster")

// preflight makes one request for each check.
func (o *Org) preflight(ctx context.Context, m *plan.Member) {
	probe := func(check brake.PreflightCheck, find func(context.Context, string) ([]plan.Fault, error)) plan.Probe {
		return plan.Probe{Check: check, Find: func() ([]plan.Fault, error) { return find(ctx, m.ID) }}
	}
	m.RunPreflight(
		probe(brake.PreflightLimitedSupport, o.supportFaults),
		probe(brake.PreflightAlerts, o.alertFaults),
		probe(brake.PreflightOperators, o.operatorFaults),
		probe(brake.PreflightNodes, o.nodeFaults),
	)
}

func (o *Org) supportFaults(ctx context.Context, id string) (faults []plan.Fault, err error) {
	summaries, err := o.Own.LimitedSupport(ctx, id)
	for _, summary := range summaries {
		faults = append(faults, plan.Fault{Object: "support", Problem: "is limited (" + cmp.Or(summary, "no reason is given") + ")"})
	}
	return faults, err
}

func (o *Org) alertFaults(ctx context.Context, id string) (faults []plan.Fault, err error) {
	alerts, err := o.Own.Alerts(ctx, id)
	for _, alert := range alerts {
		if alert.Severity == "critical" {
			faults = append(faults, plan.Fault{Object: "alert " + alert.Name, Problem: "is firing"})
		}
	}
	return faults, err
}

func (o *Org) operatorFaults(ctx context.Context, id string) (faults []plan.Fault, err error) {
	operators, err := o.Own.Operators(ctx, id)
	if len(operators) == 0 {
		return nil, cmp.Or(err, errNoTelemetry)
	}
	for _, operator := range operators {
		if operator.Condition == "available" || operator.Condition == "upgrading" {
			continue
		}
		problem := "is " + cmp.Or(operator.Condition, "in an unknown state")
		if operator.Reason != "" {
			problem += " (" + operator.Reason + ")"
		}
		faults = append(faults, plan.Fault{Object: "operator " + operator.Name, Problem: problem})
	}
	return faults, err
}

// nodeFaults compares counts, since OCM tells nothing of single nodes.
func (o *Org) nodeFaults(ctx context.Context, id string) (faults []plan.Fault, err error) {
	reported, err := o.Own.ReportedNodes(ctx, id)
	if reported == (api.NodeCounts{}) {
		return nil, cmp.Or(err, errNoTelemetry)
	}
	compare := func(kind string, have, want int) {
		if have < want {
			faults = append(faults, plan.Fault{Object: kind + " nodes", Problem: fmt.Sprintf("are missing (%d of %d report)", have, want)})
		}
	}
	wanted := o.byID[id].Nodes
	compare("master", reported.Master, wanted.Master)
	compare("infra", reported.Infra, wanted.Infra)
	compare("compute", reported.Compute, wanted.Compute)
	return faults, err
}
