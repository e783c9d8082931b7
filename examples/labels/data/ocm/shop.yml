$schema: /openshift/openshift-cluster-manager-1.yml
labels: {}
name: shop
orgId: org-shop
environment: {$ref: /ocm/simulator.yml}

# The label sync copies this to the organization.
blockedVersions: ['-rc\.']

# A new cluster with these external labels is added to upgradePolicyClusters.
upgradePolicyDefaults:
- name: stage
  matchLabels: {kind: stage}
  upgradePolicy:
    workloads: [shop]
    schedule: 0 * * * *
    conditions: {soakDays: 0}

upgradePolicyClusters: []
