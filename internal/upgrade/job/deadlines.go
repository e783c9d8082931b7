package job

import (
	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/plan"
)

func clusterLabels(r rolloutView, m *plan.Member) labels {
	return r.base.and("org_id", r.ID.OrgID, "cluster_uuid", uuidOf(r, m), "cluster_name", m.Name)
}

func (s *scrape) endOfLife(r rolloutView, m *plan.Member) {
	if !m.EndOfLife.IsZero() {
		s.add(family{"drover_cluster_end_of_life_timestamp_seconds", "When the support of the cluster's minor ends."},
			float64(m.EndOfLife.Unix()), clusterLabels(r, m).and("minor", m.Version.Minor().String()))
	}
}

// deadlines sends the verdicts of the last forecast, which may be a pass behind the other series.
func (s *scrape) deadlines(judged *upgrade.Result) {
	if judged == nil || judged.Deadline == nil {
		return
	}
	fleet := judged.Deadline
	s.outlook("drover_deadline", &fleet.Outlook, nil)
	for _, verdict := range deadline.Verdicts() {
		s.add(family{"drover_deadline_clusters", "Clusters that have a deadline, by verdict."}, float64(fleet.Counts[verdict]), labels{"verdict", string(verdict)})
	}
	for _, org := range judged.Orgs {
		for _, rollout := range org.Rollouts {
			r := rolloutView{org: org, RolloutResult: rollout, base: baseLabels(rollout.ID.Kind, rollout.ID.Env)}
			for _, m := range r.Members {
				if o := fleet.Of(m); o != nil {
					s.outlook("drover_cluster_deadline", o, clusterLabels(r, m))
				}
			}
		}
	}
}

// outlook leaves out what is not known.
func (s *scrape) outlook(prefix string, o *deadline.Outlook, l labels) {
	l = l.and("target", o.Target)
	s.add(family{prefix + "_verdict", "The verdict on the deadline; always 1."}, 1, l.and("verdict", string(o.Verdict)))
	if !o.By.IsZero() {
		s.add(family{prefix + "_timestamp_seconds", "The date by which the target is due."}, float64(o.By.Unix()), l)
	}
	if o.SlackDays != nil {
		s.add(family{prefix + "_slack_days", "Days from the forecast arrival to the deadline; negative if late."}, *o.SlackDays, l)
	}
}
