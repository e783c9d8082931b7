# 50% of five is two.
# From conformance case limit-rounds-down-to-even.
now: 2026-03-03T09:30:00Z
settings:
  sector-deps.prod: stage
  sector-max-parallel-upgrades.prod: 50%
clusters:
- name: p0
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: prod, mutexes: m}
- name: p1
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: prod, mutexes: m}
- name: p2
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: prod, mutexes: m}
- name: p3
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: prod, mutexes: m}
- name: p4
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: prod, mutexes: m}
actions:
- upgrade-cluster p0 4.18.21 2026-03-03T09:37:00Z
- upgrade-cluster p1 4.18.21 2026-03-03T09:37:00Z
