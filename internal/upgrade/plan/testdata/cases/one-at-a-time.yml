# A busy hosted cluster gets no action, whatever the limit.
# From conformance case c0172-labels.
now: 2026-04-16T16:08:17Z
settings:
  sector-deps.prod: 'east,west'
  sector-deps.east: stage
  sector-deps.west: stage
  sector-max-parallel-upgrades.east: 3
  sector-max-parallel-upgrades.west: 100%
gates:
- {id: sts-4.17, label: api.openshift.com/gate-sts, minor: 4.17, stsOnly: true}
- {id: ingress-4.17, label: api.openshift.com/gate-ingress, minor: 4.17}
- {id: sts-4.18, label: api.openshift.com/gate-sts, minor: 4.18, stsOnly: true}
history:
  check_in: 2026-04-15T16:08:17Z
  versions:
    4.16.10: {workloads: {web: {soak_days: 7.3, reporting: [shop-6, shop-8]}, batch: {soak_days: 21.4, reporting: []}}}
    4.16.21: {workloads: {web: {soak_days: 7.3, reporting: [shop-1]}, db: {soak_days: 0.2, reporting: []}, batch: {soak_days: 6.95, reporting: [shop-1]}}}
    4.17.0-rc.2: {workloads: {web: {soak_days: 0.2, reporting: []}, db: {soak_days: 0.9, reporting: [shop-0]}, batch: {soak_days: 2.6, reporting: [shop-0]}}}
    4.17.0: {workloads: {web: {soak_days: 7.3, reporting: [shop-4, shop-5]}, db: {soak_days: 0.2, reporting: [shop-4]}, batch: {soak_days: 21.4, reporting: []}}}
    4.17.9: {workloads: {web: {soak_days: 2.6, reporting: []}, batch: {soak_days: 2.6, reporting: [shop-2]}}}
    4.17.12: {workloads: {web: {soak_days: 6.95, reporting: []}, batch: {soak_days: 0.9, reporting: []}}}
    4.18.1: {workloads: {web: {soak_days: 6.95, reporting: []}, batch: {soak_days: 21.4, reporting: []}}}
    4.16.9: {workloads: {web: {soak_days: 6.95, reporting: [shop-3]}}}
  stats: {min_version: 4.16.9, min_version_per_workload: {batch: 4.16.9, db: 4.17.0-rc.2, web: 4.16.9}}
clusters:
- name: shop-0
  version: 4.17.0-rc.2
  available: [4.17.0, 4.17.9, 4.17.12, 4.18.1]
  channel: stable-4.18
  channels: [stable-4.17, stable-4.18, fast-4.17, fast-4.18, eus-4.18]
  agreed: [sts-4.17]
  policy: {workloads: 'batch,db', schedule: '0 * * * 4#3', soak-days: 0, sector: prod, mutexes: 'b,a', blocked-versions: 4.16.1, version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-ingress,api.openshift.com/gate-sts'}
- name: shop-1
  version: 4.16.21
  available: [4.17.0-rc.2, 4.17.0, 4.17.9, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, fast-4.16, eus-4.16]
  broken: error
  policy: {workloads: 'web,batch', schedule: '15 17 * * 4', soak-days: 0, mutexes: a, version-gate-approvals: api.openshift.com/gate-ocp}
- name: shop-2
  version: 4.17.9
  available: [4.17.12, 4.18.1]
  channel: stable-4.18
  channels: [stable-4.17, fast-4.17]
  agreed: [sts-4.17, ingress-4.17, sts-4.18]
  policy: {workloads: batch, schedule: '0 1 * * *', soak-days: 0, sector: west, mutexes: 'a,b'}
- name: shop-3
  version: 4.16.9
  available: [4.16.10, 4.16.21]
  channel: stable-4.16
  channels: [stable-4.16, stable-4.17, fast-4.16, fast-4.17, eus-4.16]
  hosted: true
  sts: true
  pools: {workers-0: 4.16.9, workers-1: 4.16.8}
  upgrades: [{version: 4.16.9, state: pending, pool: workers-1}]
  policy: {workloads: 'web,batch', schedule: '0 * 15-21 * thu', soak-days: 3, version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-sts,api.openshift.com/gate-ingress'}
- name: shop-4
  version: 4.17.0
  available: [4.17.12]
  channel: stable-4.17
  channels: [stable-4.17, stable-4.18, stable-4.19, fast-4.17, fast-4.18, fast-4.19, eus-4.18]
  sts: true
  agreed: [ingress-4.17, sts-4.18]
  policy: {workloads: 'db, web', schedule: '0 17 * * *', soak-days: 0, sector: east, blocked-versions: 4.16.1, version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ocp'}
- name: shop-5
  version: 4.17.0
  available: [4.17.9, 4.17.12]
  channel: fast-4.17
  channels: [stable-4.17, stable-4.18, stable-4.19, fast-4.17, fast-4.18, fast-4.19, eus-4.18]
  hosted: true
  sts: true
  agreed: [sts-4.18]
  pools: {workers-0: 4.17.0, workers-1: 4.17.0-rc.2}
  upgrades: [{version: 4.17.0, state: pending, pool: workers-1}]
  policy: {workloads: web, schedule: '0,30 * * * 0,6', soak-days: 1, sector: east, version-gate-approvals: 'api.openshift.com/gate-ingress,api.openshift.com/gate-sts,api.openshift.com/gate-ocp'}
- name: shop-6
  version: 4.16.10
  available: [4.16.21, 4.17.9, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, stable-4.17, stable-4.18, fast-4.16, fast-4.17, fast-4.18, eus-4.16, eus-4.18]
  policy: {workloads: web, schedule: '0 * 1-7 * 4', soak-days: 0, sector: prod, mutexes: a, version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
- name: shop-7
  version: 4.17.0-rc.2
  available: [4.17.0, 4.17.9, 4.17.12, 4.18.1]
  channel: fast-4.18
  channels: [stable-4.17, stable-4.18, fast-4.17, fast-4.18, eus-4.18]
  hosted: true
  sts: true
  agreed: [sts-4.17, ingress-4.17]
  pools: {workers-0: 4.16.21, workers-1: 4.17.0-rc.2, workers-2: 4.16.21}
  policy: {workloads: db, schedule: '0 * * * 4#1', soak-days: 7, sector: prod, mutexes: 'a,b'}
- name: shop-8
  version: 4.16.10
  available: [4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.9, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, stable-4.17, stable-4.18, fast-4.16, fast-4.17, fast-4.18, eus-4.16, eus-4.18]
  policy: {workloads: 'batch,web', schedule: '0 * * * THU', soak-days: 7, mutexes: 'a,b', version-gate-approvals: api.openshift.com/gate-ingress}
actions:
- upgrade-cluster shop-4 4.17.12 2026-04-16T17:00:00Z
- upgrade-cluster shop-8 4.17.0 2026-04-16T17:00:00Z
- agree-gate shop-8 ingress-4.17
