package job

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"drover/internal/runtime/daemon"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// Collect makes the series from the latest results, so that nothing outlives what it describes.
func (j *Job) Collect(out *daemon.Scrape) {
	s := &scrape{out: out, sums: map[string]*series{}}
	orgs, envErrors := j.snapshot()
	for at, n := range envErrors {
		s.add(family{"aus_ocm_environment_errors_total", "Passes in which an organization of the environment could not be read at all."},
			float64(n), baseLabels(at.kind, at.env))
	}
	for _, org := range orgs {
		s.org(org)
	}
	if j.cfg.Judged != nil {
		s.deadlines(j.cfg.Judged())
	}
}

func (j *Job) snapshot() (orgs []orgState, envErrors map[envKind]int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.orgs {
		if o.result != nil {
			orgs = append(orgs, orgState{result: j.shown(o.result), runs: maps.Clone(o.runs), errors: maps.Clone(o.errors), events: maps.Clone(o.events)})
		}
	}
	return orgs, maps.Clone(j.envErrors)
}

func baseLabels(kind plan.Kind, env string) labels {
	return labels{"integration", kind.Integration(), "ocm_env", env}
}

func (s *scrape) org(state orgState) {
	result := state.result
	for _, r := range result.Rollouts {
		s.rollout(rolloutView{org: result, RolloutResult: r, base: baseLabels(r.ID.Kind, r.ID.Env)})
	}
	s.sendSums()
	for at, n := range state.events {
		s.add(family{"drover_upgrade_events_total", "Entries that passes have added to the journal."}, float64(n),
			baseLabels(at.rollout, result.Org.Env.Name).and("org_id", result.Org.ID, "kind", string(at.kind)))
	}
	for _, kind := range result.Kinds {
		l := baseLabels(kind, result.Org.Env.Name).and("org_id", result.Org.ID)
		s.add(family{"aus_organization_reconciled_total", "Passes over the organization."}, float64(state.runs[kind]), l)
		s.add(family{"aus_organization_reconcile_errors_total", "Passes over the organization that had an error."}, float64(state.errors[kind]), l)
		// An organization that could not be read has an unknown number of mistakes, not none.
		if n := mistakes(result, kind) + fileErrors(result); n > 0 || len(result.Rollouts) > 0 {
			s.add(family{"aus_organization_validation_errors", "Mistakes in policies and settings."}, float64(n), l)
		}
		s.add(family{"drover_organization_last_pass_timestamp_seconds", "Time of the pass that the organization's gauges come from."}, float64(result.At.Unix()), l)
	}
}

// mistakes counts those in the policies and settings of one kind of rollout.
func mistakes(result *upgrade.OrgResult, kind plan.Kind) (n int) {
	for i, r := range result.Rollouts {
		switch {
		case r.ID.Kind != kind:
		case kind == plan.Fleet && i > 0:
			// Each stream has its own entries, and repeats the mistakes in the settings.
			n += max(0, r.Invalid-len(result.Org.SettingsProblems.Errors()))
		default:
			// Each add-on's rollout repeats the mistakes of the one file.
			n = max(n, r.Invalid)
		}
	}
	return n
}

// uuidOf is what keeps a cluster's series apart. A fleet's cluster may have no external id, or no id yet.
func uuidOf(r rolloutView, m *plan.Member) string {
	if r.ID.Kind == plan.Fleet {
		return cmp.Or(m.ExternalID, m.ID, r.ID.OrgID+"/"+m.Name)
	}
	return m.ExternalID
}

// rolloutView is a rollout with what its series need from the organization.
type rolloutView struct {
	*upgrade.RolloutResult
	org  *upgrade.OrgResult
	base labels
}

func (s *scrape) rollout(r rolloutView) {
	for version, history := range r.History.Versions {
		for workload, soak := range history.Workloads {
			s.add(family{"aus_organization_version_data", "Soak days earned in the organization itself."},
				soak.Days, r.base.and("org_id", r.ID.OrgID, "version", version, "workload", workload))
		}
	}
	for _, standing := range r.Standings {
		if standing.Status == plan.Absent {
			continue
		}
		s.condition(r, standing)
		s.endOfLife(r, standing.Member)
		if standing.Status != plan.Invalid && standing.Member.Policy.Schedule != nil {
			s.policy(r, standing)
			s.gates(r, standing)
		}
	}
	for _, step := range r.Steps {
		if step.Kind == plan.SwitchChannel && step.Outcome == upgrade.Done {
			s.add(family{"aus_cluster_channel_switch", "1 in the pass that switched the channel."}, 1,
				r.base.and("org_id", r.ID.OrgID, "cluster_uuid", uuidOf(r, step.Member), "from_channel", step.FromChannel, "to_channel", step.Channel))
		}
	}
	if len(r.Standings) > 0 {
		s.totals(r)
	}
	s.brakes(r)
}

func (s *scrape) policy(r rolloutView, standing plan.Standing) {
	m, policy := standing.Member, standing.Member.Policy
	prefix, l := "aus_cluster", r.base.and("cluster_uuid", uuidOf(r, m))
	if r.ID.Addon != "" {
		prefix, l = "aus_addon", l.and("addon", r.ID.Addon)
	}
	s.add(family{prefix + "_upgrade_policy_info", "An upgrade policy; always 1."}, 1, l,
		"org_id", r.ID.OrgID, "org_name", r.org.Org.Name, "channel", cmp.Or(m.Channel, m.ChannelGroup),
		"current_version", m.Running().String(), "cluster_name", m.Name, "schedule", policy.Schedule.String(),
		"sector", policy.Sector, "mutexes", strings.Join(policy.Mutexes, ","), "soak_days", strconv.Itoa(policy.SoakDays),
		"workloads", strings.Join(policy.Workloads, ","), "product", m.Product, "hypershift", strconv.FormatBool(m.HostedProduct))
	for version, value := range remainingSoak(standing, r.org.At) {
		s.add(family{prefix + "_version_remaining_soak_days", "Soak days left, or -1 scheduled, -2 started, -3 running for over 6 hours, -4 blocked."},
			value, l, "soaking_version", version)
	}
}

// condition sends what holds for a member whatever its policy says.
func (s *scrape) condition(r rolloutView, standing plan.Standing) {
	l := r.base.and("cluster_uuid", uuidOf(r, standing.Member))
	if alerts := standing.Member.Alerts; alerts.Read() {
		healthy := 0.0
		if len(alerts.Value) == 0 {
			healthy = 1
		}
		s.add(family{"aus_cluster_health_state", "1 if the cluster is healthy, else 0."}, healthy, l, "health_source", "telemeter")
	}
	for _, u := range upgradesOf(standing) {
		if u.Running() && !u.NextRun.IsZero() {
			s.add(family{"drover_upgrade_start_timestamp_seconds", "The slot of an upgrade that is running."}, float64(u.NextRun.Unix()),
				l.and("org_id", r.ID.OrgID, "cluster_name", standing.Member.Name, "addon", r.ID.Addon, "pool", u.Pool, "version", u.Version.String()))
		}
	}
}

func (s *scrape) gates(r rolloutView, standing plan.Standing) {
	// A gate holds every version of its minor, and counts once.
	minors := map[string]string{}
	for _, hold := range standing.Holds {
		if hold.Reason == plan.HoldGate {
			minors[hold.Gate.ID] = hold.Gate.Minor
		}
	}
	missing := map[string]int{}
	for _, minor := range minors {
		missing[minor]++
	}
	for minor, n := range missing {
		s.add(family{"aus_cluster_missing_version_gate_agreements", "Gates without an agreement that the policy does not approve."},
			float64(n), r.base.and("org_id", r.ID.OrgID, "cluster_uuid", uuidOf(r, standing.Member), "version_prefix", minor))
	}
}

func (s *scrape) totals(r rolloutView) {
	statuses, held := map[plan.Status]int{}, map[plan.Reason]int{}
	for _, standing := range r.Standings {
		statuses[standing.Status]++
		counted := map[plan.Reason]bool{}
		for _, hold := range standing.Holds {
			if !counted[hold.Reason] {
				counted[hold.Reason] = true
				held[hold.Reason]++
			}
		}
	}
	l := r.base.and("org_id", r.ID.OrgID, "addon", r.ID.Addon)
	for _, status := range report.Statuses() {
		s.sum(family{"drover_clusters", "Clusters by status."}, float64(statuses[status]), l.and("status", string(status)))
	}
	for reason, n := range held {
		s.sum(family{"drover_clusters_held", "Clusters that have a hold of this reason."}, float64(n), l.and("reason", string(reason)))
	}
}

func (s *scrape) brakes(r rolloutView) {
	for _, b := range report.BrakesOf(r.org, r.RolloutResult) {
		s.sum(family{"drover_brake_clusters", "Clusters under a halt, a freeze, an order or an unreadable brake, stuck, or waiting for approval."}, float64(b.Clusters),
			r.base.and("org_id", r.ID.OrgID, "addon", r.ID.Addon, "kind", string(b.Kind), "version", b.Version, "source", b.Source))
	}
}
