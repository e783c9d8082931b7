# Prometheus alert rules for drover. docs/reference/metrics.md explains them.
groups:
- name: drover
  rules:
  - alert: DroverUpgradeStuck
    expr: time() - max by (ocm_env, org_id, cluster_name, addon, pool, version) (drover_upgrade_start_timestamp_seconds) >= 6 * 3600
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: "The upgrade of {{ $labels.cluster_name }} to {{ $labels.version }} has run for over 6 hours"
      description: It holds its mutexes until it ends. Look at the cluster's operators and nodes.
  - alert: DroverVersionHalted
    expr: max by (ocm_env, org_id, addon, version) (drover_brake_clusters{kind="halt", source=""}) > 0
    labels: {severity: warning}
    annotations:
      summary: "Failed upgrades have halted {{ $labels.version }} in organization {{ $labels.org_id }}"
      description: "`drover upgrades status` names the evidence. The halt lasts until `drover upgrades resume`."
  - alert: DroverBrakeUnreadable
    expr: max by (ocm_env, org_id) (drover_brake_clusters{kind="unreadable"}) > 0
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: "A rule or an order cannot be read, and holds the upgrades of organization {{ $labels.org_id }}"
  - alert: DroverNoSuccessfulPass
    # max_over_time bridges a restart, after which the series is 0 until a pass succeeds.
    expr: time() - max by (namespace, integration, shard_id) (max_over_time(drover_last_successful_pass_timestamp_seconds[30m])) > 30 * 60
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: "{{ $labels.integration }} has had no successful pass on shard {{ $labels.shard_id }} for over 30 minutes"
      description: The data, the state or an organization cannot be read or written. drover's log names the problem.
  - alert: DroverAbsent
    expr: absent(drover_last_successful_pass_timestamp_seconds)
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: No drover is being scraped
  - alert: DroverShardMissing
    expr: count by (namespace) (count by (namespace, shard_id) (drover_shards)) < max by (namespace) (drover_shards)
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: A shard of drover is not being scraped, so its organizations may get no upgrades
  - alert: DroverInvalidPolicy
    expr: max by (integration, ocm_env, org_id) (aus_organization_validation_errors) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "Organization {{ $labels.org_id }} has an invalid upgrade policy"
      description: The clusters concerned get no upgrades. `drover validate --live` lists the mistakes.
  - alert: DroverInvalidData
    expr: max by (namespace) (drover_data_errors) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Datafiles have errors, and may be left out. `drover validate` lists them
  - alert: DroverDeadlineMissed
    # max_over_time bridges a restart, and passes that could not read the organization.
    expr: count by (ocm_env, org_id, target) (max by (ocm_env, org_id, target, cluster_uuid) (max_over_time(drover_cluster_deadline_verdict{verdict=~"late|unreachable"}[15m]))) > 0
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: "Organization {{ $labels.org_id }} will miss its deadline for {{ $labels.target }}, with {{ $value }} of its clusters"
      description: "`drover upgrades forecast` gives the cause, and the smallest change that meets the date."
  - alert: DroverEndOfLifeNear
    expr: count by (ocm_env, org_id, minor) (min by (ocm_env, org_id, minor, cluster_uuid) (min_over_time(drover_cluster_end_of_life_timestamp_seconds[15m])) - time() < 30 * 86400) > 0
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: "The support of {{ $labels.minor }} ends within 30 days or has ended, and organization {{ $labels.org_id }} runs it on {{ $value }} of its clusters"
      description: "`drover upgrades status` shows each cluster's end of life, and what holds it."
  - alert: DroverDeployFailed
    expr: max by (saas_file, environment) (drover_deploy_failed) > 0
    labels: {severity: warning}
    annotations:
      summary: "The last deploy of {{ $labels.saas_file }} to {{ $labels.environment }} failed"
      description: "`drover deploy status` gives the cause. It is not tried again until something changes."
