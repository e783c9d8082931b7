$schema: /drover/rollout-rules-1.yml
rules:
- match: {org: shop}
  target: {version: "4.22", by: 2027-01-22}
  updateGraph: https://api.openshift.com/api/upgrades_info/v1/graph
