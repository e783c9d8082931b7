rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
- name: an upgrade is stuck after six hours, unless it has ended
  interval: 1m
  input_series:
  - {series: 'drover_upgrade_start_timestamp_seconds{cluster_name="slow", version="4.20.4"}', values: 0x400}
  - {series: 'drover_upgrade_start_timestamp_seconds{cluster_name="done", version="4.20.4"}', values: 0x300 stale}
  alert_rule_test:
  - {eval_time: 5h59m, alertname: DroverUpgradeStuck}
  - eval_time: 6h15m
    alertname: DroverUpgradeStuck
    exp_alerts:
    - exp_labels: {severity: critical, cluster_name: slow, version: 4.20.4}
      exp_annotations:
        summary: The upgrade of slow to 4.20.4 has run for over 6 hours
        description: It holds its mutexes until it ends. Look at the cluster's operators and nodes.

- name: a shard that stops succeeding alerts, and one that restarts does not
  interval: 1m
  input_series:
  - {series: 'drover_last_successful_pass_timestamp_seconds{integration="a", shard_id="0"}', values: 0+60x39 0x19 3600+60x20}
  - {series: 'drover_last_successful_pass_timestamp_seconds{integration="a", shard_id="1"}', values: 0+60x10 600x70}
  alert_rule_test:
  - {eval_time: 50m, alertname: DroverNoSuccessfulPass}
  - {eval_time: 59m, alertname: DroverAbsent}
  - eval_time: 59m
    alertname: DroverNoSuccessfulPass
    exp_alerts:
    - exp_labels: {severity: critical, integration: a, shard_id: "1"}
      exp_annotations:
        summary: a has had no successful pass on shard 1 for over 30 minutes
        description: The data, the state or an organization cannot be read or written. drover's log names the problem.

- name: a missing shard and a missing daemon alert
  interval: 1m
  input_series:
  - {series: 'drover_shards{shard_id="0"}', values: 2x60}
  - {series: 'drover_shards{shard_id="1"}', values: 2x20 stale}
  alert_rule_test:
  - {eval_time: 30m, alertname: DroverShardMissing}
  - eval_time: 40m
    alertname: DroverShardMissing
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: "A shard of drover is not being scraped, so its organizations may get no upgrades"}
  - eval_time: 20m
    alertname: DroverAbsent
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: No drover is being scraped}

- name: mistakes alert until they are mended
  interval: 1m
  input_series:
  - {series: 'aus_organization_validation_errors{org_id="shop"}', values: 2x30 0x10}
  - {series: 'aus_organization_validation_errors{org_id="bank"}', values: 0x40}
  - {series: drover_data_errors, values: 1x30 0x10}
  alert_rule_test:
  - eval_time: 20m
    alertname: DroverInvalidPolicy
    exp_alerts:
    - exp_labels: {severity: warning, org_id: shop}
      exp_annotations:
        summary: Organization shop has an invalid upgrade policy
        description: The clusters concerned get no upgrades. `drover validate --live` lists the mistakes.
  - eval_time: 20m
    alertname: DroverInvalidData
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: "Datafiles have errors, and may be left out. `drover validate` lists them"}
  - {eval_time: 35m, alertname: DroverInvalidPolicy}
  - {eval_time: 35m, alertname: DroverInvalidData}

- name: a halt by failures and an unreadable brake alert, and what a person ordered does not
  interval: 1m
  input_series:
  - {series: 'drover_brake_clusters{org_id="a", kind="halt", version="4.20.4"}', values: 8x30}
  - {series: 'drover_brake_clusters{org_id="a", kind="halt", version="4.20.5", source="order 1"}', values: 8x30}
  - {series: 'drover_brake_clusters{org_id="b", kind="unreadable"}', values: 3x30}
  alert_rule_test:
  - eval_time: 1m
    alertname: DroverVersionHalted
    exp_alerts:
    - exp_labels: {severity: warning, org_id: a, version: 4.20.4}
      exp_annotations:
        summary: Failed upgrades have halted 4.20.4 in organization a
        description: "`drover upgrades status` names the evidence. The halt lasts until `drover upgrades resume`."
  - eval_time: 20m
    alertname: DroverBrakeUnreadable
    exp_alerts:
    - exp_labels: {severity: critical, org_id: b}
      exp_annotations:
        summary: A rule or an order cannot be read, and holds the upgrades of organization b

- name: a deadline that stays missed alerts across a gap, and one that is on track, unknown or briefly late does not
  interval: 1m
  input_series:
  - {series: 'drover_cluster_deadline_verdict{org_id="a", cluster_uuid="1", target="4.20", verdict="late"}', values: 1x30 stale _x8 1x50}
  - {series: 'drover_cluster_deadline_verdict{org_id="a", cluster_uuid="2", target="4.20", verdict="unreachable"}', values: 1x30 stale _x8 1x50}
  - {series: 'drover_cluster_deadline_verdict{org_id="a", cluster_uuid="3", target="4.20", verdict="on-track"}', values: 1x90}
  - {series: 'drover_cluster_deadline_verdict{org_id="b", cluster_uuid="4", target="4.20", verdict="unknown"}', values: 1x90}
  - {series: 'drover_cluster_deadline_verdict{org_id="c", cluster_uuid="5", target="4.20", verdict="late"}', values: 1x20 stale}
  alert_rule_test:
  - {eval_time: 55m, alertname: DroverDeadlineMissed}
  - eval_time: 65m
    alertname: DroverDeadlineMissed
    exp_alerts:
    - exp_labels: {severity: warning, org_id: a, target: "4.20"}
      exp_annotations:
        summary: Organization a will miss its deadline for 4.20, with 2 of its clusters
        description: "`drover upgrades forecast` gives the cause, and the smallest change that meets the date."
  - {eval_time: 2h, alertname: DroverDeadlineMissed}

- name: an end of life that is past or 29 days away alerts, and one that is 31 days away does not
  interval: 1m
  input_series:
  - {series: 'drover_cluster_end_of_life_timestamp_seconds{org_id="a", cluster_uuid="1", minor="4.18"}', values: 2505600x90}
  - {series: 'drover_cluster_end_of_life_timestamp_seconds{org_id="a", cluster_uuid="2", minor="4.18"}', values: 60x90}
  - {series: 'drover_cluster_end_of_life_timestamp_seconds{org_id="a", cluster_uuid="3", minor="4.19"}', values: 2678400x90}
  alert_rule_test:
  - eval_time: 65m
    alertname: DroverEndOfLifeNear
    exp_alerts:
    - exp_labels: {severity: warning, org_id: a, minor: "4.18"}
      exp_annotations:
        summary: The support of 4.18 ends within 30 days or has ended, and organization a runs it on 2 of its clusters
        description: "`drover upgrades status` shows each cluster's end of life, and what holds it."

- name: a failed deploy alerts until one succeeds
  interval: 1m
  input_series:
  - {series: 'drover_deploy_failed{saas_file="saas-shop", environment="stage"}', values: 1x10 0x10}
  - {series: 'drover_deploy_failed{saas_file="saas-shop", environment="production"}', values: 0x21}
  alert_rule_test:
  - eval_time: 5m
    alertname: DroverDeployFailed
    exp_alerts:
    - exp_labels: {severity: warning, saas_file: saas-shop, environment: stage}
      exp_annotations:
        summary: The last deploy of saas-shop to stage failed
        description: "`drover deploy status` gives the cause. It is not tried again until something changes."
  - {eval_time: 15m, alertname: DroverDeployFailed}
