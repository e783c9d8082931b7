# A cluster in error still counts in its sector and mutexes.
# From conformance case c0282-labels.
now: 2026-07-11T17:46:17Z
settings:
  sector-deps.prod: 'east,west'
  sector-deps.east: stage
  sector-deps.west: stage
  sector-max-parallel-upgrades.east: 2
  blocked-versions: '^4\.17\.(?!12$),^.*-rc\..*$'
gates:
- {id: ocp-4.17, label: api.openshift.com/gate-ocp, minor: 4.17}
- {id: sts-4.17, label: api.openshift.com/gate-sts, minor: 4.17, stsOnly: true}
- {id: ocp-4.18, label: api.openshift.com/gate-ocp, minor: 4.18}
- {id: sts-4.18, label: api.openshift.com/gate-sts, minor: 4.18, stsOnly: true}
history:
  check_in: 2026-07-11T17:41:17Z
  versions:
    4.16.10: {workloads: {batch: {soak_days: 0.9, reporting: []}}}
    4.16.21: {workloads: {web: {soak_days: 21.4, reporting: [shop-1]}, batch: {soak_days: 7.3, reporting: []}}}
    4.17.0-rc.2: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 2.6, reporting: []}}}
    4.17.0: {workloads: {db: {soak_days: 7.3, reporting: []}, batch: {soak_days: 0.2, reporting: []}}}
    4.17.9: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 2.6, reporting: []}, batch: {soak_days: 7.3, reporting: []}}}
    4.17.12: {workloads: {web: {soak_days: 0.2, reporting: []}, db: {soak_days: 21.4, reporting: []}, batch: {soak_days: 0.9, reporting: []}}}
    4.18.1: {workloads: {web: {soak_days: 0.2, reporting: [shop-0]}}}
  stats: {min_version: 4.16.21, min_version_per_workload: {web: 4.16.21}}
clusters:
- name: shop-0
  version: 4.18.1
  channel: stable-4.18
  channels: [stable-4.18, stable-4.19, stable-4.20, fast-4.18, fast-4.19, fast-4.20, eus-4.18, eus-4.20]
  agreed: [ocp-4.17, sts-4.18]
  policy: {workloads: web, schedule: '0 * 1-7 * 6', soak-days: 0, sector: stage, mutexes: 'a,b'}
- name: shop-1
  version: 4.16.21
  channel: stable-4.16
  channels: [stable-4.16, fast-4.16, eus-4.16]
  sts: true
  agreed: [sts-4.18]
  broken: error
  policy: {workloads: web, schedule: '0 2 * * *', soak-days: 1, blocked-versions: 4.16.1, version-gate-approvals: 'api.openshift.com/gate-ingress,api.openshift.com/gate-sts,api.openshift.com/gate-ocp'}
actions:
- switch-channel shop-0 stable-4.19
