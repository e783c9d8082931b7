# Policies by file, for the clusters of examples/fleet.yml.
$schema: /openshift/openshift-cluster-manager-1.yml
labels: {}
name: shop
description: Its policies are reviewed in Git
orgId: org-shop
environment: {$ref: /ocm/simulator.yml}

# These clusters also carry policy labels, and a cluster may have only one policy.
disable:
  integrations: [advanced-upgrade-scheduler]

# Regular expressions. This one keeps the fleet on 4.20.
blockedVersions: ['^4\.21\.']

# A sector gets a version only once all of its dependencies run it.
sectors:
- name: dev
- name: stage
  dependencies: [{name: dev}]
- name: prod
  dependencies: [{name: stage}]

upgradePolicyClusters:
- name: dev-1
  upgradePolicy: &dev
    workloads: [shop]
    schedule: 0 * * * * # Cron, in UTC.
    conditions: {soakDays: 0, sector: dev}
- {name: dev-2, upgradePolicy: *dev}

- name: stage-1
  upgradePolicy: &stage
    workloads: [shop]
    schedule: 0 9-16 * * mon-fri
    # In cluster-days: the two dev clusters earn these in two days.
    conditions: {soakDays: 4, sector: stage}
- {name: stage-2, upgradePolicy: *stage}

- name: prod-1
  upgradePolicy: &prod
    workloads: [shop]
    schedule: 0 9 * * mon-thu
    # Clusters that share a mutex take turns.
    conditions: {soakDays: 14, sector: prod, mutexes: [prod]}
- {name: prod-2, upgradePolicy: *prod}
- {name: prod-3, upgradePolicy: *prod}
- {name: prod-hosted, upgradePolicy: *prod}
