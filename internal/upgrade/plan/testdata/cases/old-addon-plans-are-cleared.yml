# Completed and automatic plans are cancelled, and keep their member busy for this pass.
# From conformance case c0363-addons.
now: 2026-02-15T14:34:00Z
addon: logging
settings:
  sector-deps.prod: stage
  sector-deps.stage: ''
history:
  check_in: 2026-02-15T08:34:00Z
  versions:
    1.9.0: {workloads: {web: {soak_days: 0.2, reporting: [shop-0]}, db: {soak_days: 2.6, reporting: []}, batch: {soak_days: 0.2, reporting: []}}}
    1.10.2: {workloads: {web: {soak_days: 6.95, reporting: [shop-1]}, db: {soak_days: 6.95, reporting: []}, batch: {soak_days: 7.3, reporting: []}}}
    2.0.1: {workloads: {db: {soak_days: 21.4, reporting: []}, batch: {soak_days: 6.95, reporting: []}}}
  stats: {min_version: 1.9.0, min_version_per_workload: {web: 1.9.0}}
clusters:
- name: shop-0
  version: 1.9.0
  available: [2.0.1]
  upgrades: [{version: 2.0.1, state: pending, automatic: true}]
  policy: {workloads: web, schedule: '0 * * * 0#1', soak-days: 0, sector: stage, mutexes: a}
- name: shop-1
  version: 1.10.2
  available: [2.0.1]
  policy: {workloads: web, schedule: '0 8-16/2 * * mon-fri', soak-days: 3, mutexes: a}
actions:
- cancel-upgrade shop-0 2.0.1
