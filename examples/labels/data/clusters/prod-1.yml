# The label sync copies this policy to the cluster's subscription.
$schema: /openshift/cluster-1.yml
labels: {}
name: prod-1
ocm: {$ref: /ocm/shop.yml}
spec: {id: id-prod-1}
upgradePolicy:
  workloads: [shop]
  schedule: 0 9 * * 1-4
  conditions: {soakDays: 7}
