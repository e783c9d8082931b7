# Earlier sectors are judged by their add-on's version.
# From conformance case c0352-addons.
now: 2026-01-01T06:09:17Z
addon: metrics
settings:
  sector-deps.east: stage
  sector-deps.prod: 'east,west'
  sector-deps.stage: ''
  sector-deps.west: stage
  sector-max-parallel-upgrades.west: 0
history:
  check_in: 2025-12-31T06:09:17Z
  versions:
    1.2.0: {workloads: {web: {soak_days: 6.95, reporting: []}, db: {soak_days: 21.4, reporting: [shop-4]}}}
    1.9.3: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 2.6, reporting: [shop-0, shop-3, shop-5, shop-6]}, batch: {soak_days: 6.95, reporting: [shop-0]}}}
    1.10.0: {workloads: {web: {soak_days: 2.6, reporting: []}, db: {soak_days: 0.2, reporting: [shop-1]}, batch: {soak_days: 0.2, reporting: []}}}
  stats: {min_version: 1.2.0, min_version_per_workload: {batch: 1.9.3, db: 1.2.0}}
clusters:
- name: shop-0
  version: 1.9.3
  available: [1.10.0]
  policy: {workloads: 'batch,db', schedule: '0 * 15-21 * thu', soak-days: 7, sector: prod}
- name: shop-1
  version: 1.10.0
  policy: {workloads: db, schedule: '*/10 * * * *', soak-days: 0, mutexes: 'a,b'}
- name: shop-2
  version: 1.10.0
  policy: {workloads: db, schedule: '0 * * * 4#1', soak-days: 1, sector: prod, mutexes: b}
- name: shop-4
  version: 1.2.0
  available: [1.10.0]
  policy: {workloads: db, schedule: '0 * * * 4#1', soak-days: 7, mutexes: 'a,b', blocked-versions: '^4\.16\.10$'}
- name: shop-5
  version: 1.9.3
  available: [1.10.0]
  policy: {workloads: db, schedule: '*/5 * * * *', soak-days: 0, sector: east, mutexes: 'a,b'}
- name: shop-6
  version: 1.9.3
  available: [1.10.0]
  policy: {workloads: db, schedule: '0 8-16/2 * * mon-fri', soak-days: 0, sector: stage}
actions: []
