# Earlier sectors are judged by their add-on's version.
# From conformance case c0352-addons.
now: 2026-01-01T06:09:17Z
addon: logging
settings:
  sector-deps.east: stage
  sector-deps.prod: 'east,west'
  sector-deps.stage: ''
  sector-deps.west: stage
  sector-max-parallel-upgrades.west: 0
history:
  check_in: 2026-01-01T06:04:17Z
  versions:
    1.9.0: {workloads: {web: {soak_days: 0.9, reporting: []}, db: {soak_days: 7.3, reporting: [shop-1, shop-4]}, batch: {soak_days: 0.9, reporting: []}}}
    1.10.2: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 21.4, reporting: [shop-2]}, batch: {soak_days: 7.3, reporting: []}}}
    2.0.1: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 21.4, reporting: []}, batch: {soak_days: 0.2, reporting: []}}}
  stats: {min_version: 1.9.0, min_version_per_workload: {db: 1.9.0}}
clusters:
- name: shop-1
  version: 1.9.0
  available: [2.0.1]
  policy: {workloads: db, schedule: '*/10 * * * *', soak-days: 0, mutexes: 'a,b'}
- name: shop-2
  version: 1.10.2
  available: [2.0.1]
  policy: {workloads: db, schedule: '0 * * * 4#1', soak-days: 1, sector: prod, mutexes: b}
- name: shop-4
  version: 1.9.0
  available: [2.0.1]
  policy: {workloads: db, schedule: '0 * * * 4#1', soak-days: 7, mutexes: 'a,b', blocked-versions: '^4\.16\.10$'}
actions: []
