# Pools do not follow the control plane to a blocked version.
# From conformance case c0084-labels.
now: 2026-10-24T10:01:00Z
settings:
  sector-deps.prod: 'east,west'
  sector-deps.east: stage
  sector-deps.west: stage
  sector-max-parallel-upgrades.prod: 3
  sector-max-parallel-upgrades.stage: 0
  sector-max-parallel-upgrades.west: 25%
  blocked-versions: '^4\.17\..*$'
gates:
- {id: ocp-4.17, label: api.openshift.com/gate-ocp, minor: 4.17}
- {id: sts-4.17, label: api.openshift.com/gate-sts, minor: 4.17, stsOnly: true}
- {id: ocp-4.18, label: api.openshift.com/gate-ocp, minor: 4.18}
- {id: sts-4.18, label: api.openshift.com/gate-sts, minor: 4.18, stsOnly: true}
history:
  check_in: 2026-10-24T09:56:00Z
  versions:
    4.16.10: {workloads: {batch: {soak_days: 2.6, reporting: []}}}
    4.16.21: {workloads: {web: {soak_days: 0.2, reporting: []}, db: {soak_days: 0.2, reporting: []}, batch: {soak_days: 2.6, reporting: [shop-4]}}}
    4.17.0-rc.2: {workloads: {web: {soak_days: 21.4, reporting: []}, db: {soak_days: 7.3, reporting: []}, batch: {soak_days: 7.3, reporting: [shop-7]}}}
    4.17.0: {workloads: {web: {soak_days: 6.95, reporting: []}, db: {soak_days: 7.3, reporting: [shop-1]}, batch: {soak_days: 0.9, reporting: [shop-1]}}}
    4.17.9: {workloads: {web: {soak_days: 7.3, reporting: [shop-3]}, db: {soak_days: 0.9, reporting: [shop-3]}, batch: {soak_days: 2.6, reporting: []}}}
    4.17.12: {workloads: {web: {soak_days: 2.6, reporting: []}, db: {soak_days: 6.95, reporting: []}, batch: {soak_days: 21.4, reporting: []}}}
    4.18.1: {workloads: {web: {soak_days: 0.2, reporting: []}, batch: {soak_days: 7.3, reporting: []}}}
    4.16.8: {workloads: {db: {soak_days: 0.2, reporting: [shop-2]}, web: {soak_days: 6.95, reporting: [shop-5]}}}
  stats: {min_version: 4.16.8, min_version_per_workload: {web: 4.16.8, db: 4.16.8, batch: 4.16.8}}
clusters:
- name: shop-0
  version: 4.17.12
  channel: fast-4.17
  channels: [stable-4.17, stable-4.18, fast-4.17, fast-4.18, eus-4.18]
  agreed: [sts-4.18]
  policy: {workloads: web, schedule: '15 11 * * 6', soak-days: 3, sector: stage, mutexes: 'b,a', blocked-versions: '^4\.17\..*$', version-gate-approvals: api.openshift.com/gate-sts}
- name: shop-1
  version: 4.17.0
  available: [4.17.9, 4.17.12, 4.18.1]
  channel: eus-4.18
  channels: [stable-4.17, stable-4.18, stable-4.19, fast-4.17, fast-4.18, fast-4.19, eus-4.18]
  hosted: true
  sts: true
  agreed: [ocp-4.18, sts-4.18]
  pools: {workers-0: 4.17.0, workers-1: 4.17.0, workers-2: 4.17.0-rc.2}
  upgrades: [{version: 4.17.0, state: started, pool: workers-2}]
  broken: error
  policy: {workloads: 'db,batch', schedule: '0,30 * * * 0,6', soak-days: 7, sector: stage, version-gate-approvals: api.openshift.com/gate-ocp}
- name: shop-2
  version: 4.16.8
  available: [4.16.9, 4.16.10, 4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.9, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, fast-4.16, eus-4.16]
  agreed: [ocp-4.18, sts-4.18]
  policy: {workloads: 'db,batch', schedule: '*/5 * * * *', soak-days: 3, sector: east, mutexes: a, version-gate-approvals: api.openshift.com/gate-sts}
- name: shop-3
  version: 4.17.9
  channel: stable
  channels: [stable-4.17, fast-4.17]
  hosted: true
  sts: true
  agreed: [sts-4.17, ocp-4.18]
  pools: {workers-0: 4.17.0, workers-1: 4.17.9, workers-2: 4.17.9}
  unhealthy: [EtcdMembersDown]
  policy: {workloads: 'db,web', schedule: '*/10 * * * *', soak-days: 0, sector: east, mutexes: 'a,b', version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ocp,api.openshift.com/gate-ingress'}
- name: shop-4
  version: 4.16.21
  channel: fast-4.16
  channels: [stable-4.16, fast-4.16, eus-4.16]
  unhealthy: [EtcdMembersDown]
  policy: {workloads: 'batch,web', schedule: '0 * 1-7 * 6', soak-days: 0, mutexes: a, version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-ingress'}
- name: shop-5
  version: 4.16.8
  available: [4.16.9, 4.16.10, 4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.9]
  channel: fast-4.17
  channels: [stable-4.16, fast-4.16, eus-4.16]
  sts: true
  agreed: [sts-4.17, ocp-4.18]
  policy: {workloads: web, schedule: '0 * 15-21 * sat', soak-days: 0, sector: prod, mutexes: 'b,a', blocked-versions: '^logging/2\..*', version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ocp,api.openshift.com/gate-ingress'}
- name: shop-6
  version: 4.17.0
  available: [4.17.9, 4.17.12, 4.18.1]
  channel: stable-4.18
  channels: [stable-4.17, stable-4.18, stable-4.19, fast-4.17, fast-4.18, fast-4.19, eus-4.18]
  sts: true
  agreed: [ocp-4.17]
  policy: {workloads: web, schedule: '*/10 * * * *', soak-days: 3, sector: stage, mutexes: b}
- name: shop-7
  version: 4.17.0-rc.2
  available: [4.17.0, 4.17.9, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.17, stable-4.18, fast-4.17, fast-4.18, eus-4.18]
  agreed: [ocp-4.17, sts-4.17]
  policy: {workloads: batch, schedule: '0 * * * *', soak-days: 7, sector: west, mutexes: b, version-gate-approvals: 'api.openshift.com/gate-ingress,api.openshift.com/gate-sts'}
actions:
- switch-channel shop-0 fast-4.18
- switch-channel shop-7 stable-4.18
