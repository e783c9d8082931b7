$schema: /openshift/openshift-cluster-manager-1.yml
name: shop
orgId: org-shop
environment: {$ref: /ocm.yml}

sectors:
- name: stage
- name: prod
  dependencies: [{name: stage}]

upgradePolicyClusters:
- name: stage-1
  upgradePolicy: &stage
    workloads: [web]
    schedule: 0 9 * * * # Every day at 09:00 UTC.
    conditions: {soakDays: 0, sector: stage}
- {name: stage-2, upgradePolicy: *stage}

- name: prod-1
  upgradePolicy: &prod
    workloads: [web]
    schedule: 0 12,15 * * mon-thu
    conditions: {soakDays: 4, sector: prod, mutexes: [prod]}
- {name: prod-2, upgradePolicy: *prod}
