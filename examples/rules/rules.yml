$schema: /drover/rollout-rules-1.yml
rules:
- name: Stage stays on a release until production can take it
  match: {org: shop, sector: stage}
  soak: {stay: true}
- name: Production keeps to Berlin's clocks and holidays
  match: {org: shop, sector: prod}
  timezone: Europe/Berlin
  nodePools: schedule
  soak: {minAge: 48h, minClusters: 2, maxGap: 3h}
  halt: {failures: 1, unhealthyWithin: 6h}
  freezes:
  - {from: 2026-12-19, until: 2027-01-04, reason: Holidays}
  - {from: 2027-11-01, until: 2027-12-01, reason: Peak season, only: minor}
