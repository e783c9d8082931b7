# A member whose workloads are unknown counts in its sector for all of them.
# From conformance case member-without-workloads-holds-its-sector.
now: 2026-03-03T09:30:00Z
settings:
  sector-deps.prod: stage
clusters:
- name: s
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {schedule: '* * * * *', soak-days: 0, sector: stage}
- name: p
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: prod}
- name: c
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0}
actions:
- upgrade-cluster c 4.18.21 2026-03-03T09:37:00Z
