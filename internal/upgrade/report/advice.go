package report

import (
	"cmp"
	"strings"

	"drover/internal/brake"
	"drover/internal/desired"
	"drover/internal/upgrade/plan"
)

// advice says what a cluster's owner can do about a hold, in the terms of where the policy is kept.
func advice(h Hold, at Place) string {
	setting := func(label, field string) string {
		if at.Rollout == plan.ByLabels {
			return "the label " + label
		}
		return field + " in the organization's file"
	}
	switch h.Reason {
	case plan.Blocked:
		if h.Own {
			return "remove the pattern from " + setting(desired.LabelBlockedVersions, "the cluster's conditions.blockedVersions")
		}
		return "have the organization remove the pattern from " + setting(desired.LabelBlockedVersions, "blockedVersions")
	case plan.Soaking:
		lower := "lower " + setting(desired.LabelSoakDays, "conditions.soakDays")
		if h.Until.IsZero() {
			return "get a healthy cluster with workload " + h.Workload + " onto " + h.Version + ", or " + lower
		}
		return "wait, or " + lower
	case plan.Schedule:
		return "for another slot, change " + setting(desired.LabelSchedule, "the cluster's schedule")
	case plan.SectorLimit:
		return "wait for one to finish, or raise " + setting(desired.LabelSectorLimit+h.Sector, "the sector's maxParallelUpgrades")
	case plan.GateClosed:
		text := "agree to the gate in OCM, or add " + h.Gate.Label + " to " + setting(desired.LabelGateApprovals, "versionGateApprovals")
		if h.Gate.URL != "" {
			text = "read " + h.Gate.URL + ", then " + text
		}
		return text
	default:
		return cmp.Or(brakeAdvice(h, at), generalAdvice(h))
	}
}

// brakeAdvice gives commands that reach no further than the brake does.
func brakeAdvice(h Hold, at Place) string {
	addon := prefixed(" --addon ", at.Addon)
	switch h.Reason {
	case plan.Halted:
		return "wait for a later release or, once the cause is understood: drover upgrades resume " + h.Version + addon + h.scope.Flags()
	case plan.Frozen:
		if id, ordered := strings.CutPrefix(h.Source, "order "); ordered {
			return "wait, or end the freeze with: drover upgrades lift " + id
		}
		return "wait, or change the freeze at " + h.Source
	case plan.BrakeUnreadable:
		return "correct it, and check with: drover validate --live"
	case plan.Overdue:
		return "look at the cluster's operators and nodes; it keeps its mutexes until the upgrade ends"
	case plan.Unfit:
		return "mend the cluster, or take it out of the rule with soak.requireHealthy"
	case plan.TooYoung, plan.Staying:
		return "wait or, for an urgent fix: drover upgrades expedite " + h.Version + addon + brake.Selector{Orgs: []string{at.Org}, Clusters: []string{at.Cluster}}.Flags() +
			" --soak 0 --until 1d --reason TEXT"
	case plan.TooFewClusters:
		return "get more clusters with workload " + h.Workload + " onto " + h.Version + ", or lower the rule's soak.minClusters"
	}
	return ""
}

func generalAdvice(h Hold) string {
	switch h.Reason {
	case plan.SectorBehind, plan.Mutex:
		if h.Reason == plan.SectorBehind && h.Sector == "" {
			return "correct the sector of " + h.Clusters[0] + ", or declare that sector"
		}
		if len(h.Clusters) > 0 {
			return "wait, or see why with: drover upgrades explain " + h.Clusters[0]
		}
	case plan.PublisherBehind:
		return "wait for the clusters of " + h.Publisher + " to upgrade"
	case plan.PublisherUnknown:
		return "run drover upgrades apply for " + h.Publisher + " with the same --state"
	case plan.InvalidPolicy, plan.InvalidSettings:
		return "correct it, and check with: drover validate --live"
	case plan.NotReady:
		return "look at the cluster in OCM; it gets no upgrade in this state. Wake it, or remove its policy if later sectors are not to wait for it"
	case plan.NotFound:
		return "correct the name in upgradePolicyClusters, or remove the entry"
	case plan.Unreadable:
		return "run again; if it lasts, check OCM and the account's permissions"
	case plan.Refused:
		return "remove the cause that OCM gives; drover tries again by itself"
	case plan.RoleJobFailed:
		return "read the Job's log on the job cluster; drover runs it again by itself, or sooner if you delete it"
	case plan.PoolNoTarget:
		return "unblock a version that the pool is offered, or replace the pool"
	case plan.Busy:
		if h.Upgrade.Automatic {
			return "turn off automatic upgrades in OCM, if drover is to choose the versions"
		}
	}
	return ""
}
