# A channel runs at most one step ahead of its cluster.
# From conformance case c0279-labels.
now: 2026-06-10T21:10:00Z
settings:
  sector-deps.prod: canary
  sector-deps.canary: stage
  sector-max-parallel-upgrades.canary: 2
  sector-max-parallel-upgrades.stage: 0
gates:
- {id: sts-4.18, label: api.openshift.com/gate-sts, minor: 4.18, stsOnly: true}
history:
  check_in: 2026-06-10T20:40:00Z
  versions:
    4.16.10: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 6.95, reporting: [shop-2]}, batch: {soak_days: 21.4, reporting: [shop-2]}}}
    4.16.21: {workloads: {web: {soak_days: 0.9, reporting: []}, batch: {soak_days: 2.6, reporting: []}}}
    4.17.0-rc.2: {workloads: {db: {soak_days: 7.3, reporting: []}}}
    4.17.0: {workloads: {web: {soak_days: 21.4, reporting: []}, db: {soak_days: 6.95, reporting: []}, batch: {soak_days: 0.9, reporting: [shop-0]}}}
    4.17.9: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 0.9, reporting: []}, batch: {soak_days: 21.4, reporting: []}}}
    4.17.12: {workloads: {batch: {soak_days: 6.95, reporting: []}}}
    4.18.1: {workloads: {web: {soak_days: 0.9, reporting: []}, batch: {soak_days: 0.9, reporting: []}}}
  stats: {min_version: 4.16.10, min_version_per_workload: {batch: 4.16.10, db: 4.16.10}}
clusters:
- name: shop-0
  version: 4.17.0
  available: [4.17.12, 4.18.1]
  channel: stable
  channels: [stable-4.17, stable-4.18, stable-4.19, fast-4.17, fast-4.18, fast-4.19, eus-4.18]
  sts: true
  upgrades: [{version: 4.17.12, state: pending}]
  policy: {workloads: batch, schedule: '0 * * * 3#1', soak-days: 3, version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
- name: shop-1
  version: 4.18.1
  channel: fast-4.18
  channels: [stable-4.18, stable-4.19, stable-4.20, fast-4.18, fast-4.19, fast-4.20, eus-4.18, eus-4.20]
  unhealthy: [EtcdMembersDown]
  policy: {workloads: db, schedule: '15 22 * * 3', soak-days: 0, sector: stage}
- name: shop-2
  version: 4.16.10
  available: [4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, stable-4.17, stable-4.18, fast-4.16, fast-4.17, fast-4.18, eus-4.16, eus-4.18]
  agreed: [sts-4.18]
  policy: {workloads: 'batch,db', schedule: '*/10 * * * *', soak-days: 3, sector: prod, mutexes: a, version-gate-approvals: api.openshift.com/gate-sts}
actions:
- switch-channel shop-1 fast-4.19
