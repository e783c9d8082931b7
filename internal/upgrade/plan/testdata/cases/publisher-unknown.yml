# Members with a sector wait for a publisher that has stored nothing.
# From conformance case c0087-labels.
now: 2026-12-09T01:32:00Z
settings:
  sector-deps.prod: canary
  sector-deps.canary: stage
gates:
- {id: ocp-4.17, label: api.openshift.com/gate-ocp, minor: 4.17}
- {id: sts-4.17, label: api.openshift.com/gate-sts, minor: 4.17, stsOnly: true}
- {id: ocp-4.18, label: api.openshift.com/gate-ocp, minor: 4.18}
history:
  check_in: 2026-12-08T19:32:00Z
  versions:
    4.16.10: {workloads: {batch: {soak_days: 0.2, reporting: []}, web: {soak_days: 6.95, reporting: [shop-8]}}}
    4.16.21: {workloads: {web: {soak_days: 6.95, reporting: [shop-3]}, db: {soak_days: 0.2, reporting: []}, batch: {soak_days: 7.3, reporting: []}}}
    4.17.0-rc.2: {workloads: {batch: {soak_days: 0.9, reporting: []}, db: {soak_days: 7.3, reporting: [shop-7]}, web: {soak_days: 0.9, reporting: [shop-7]}}}
    4.17.0: {workloads: {web: {soak_days: 2.6, reporting: []}, db: {soak_days: 6.95, reporting: []}}}
    4.17.9: {workloads: {web: {soak_days: 7.3, reporting: [shop-5]}, db: {soak_days: 0.9, reporting: []}, batch: {soak_days: 21.4, reporting: []}}}
    4.17.12: {workloads: {web: {soak_days: 0.2, reporting: [shop-2]}, batch: {soak_days: 0.9, reporting: [shop-2]}}}
    4.18.1: {workloads: {db: {soak_days: 6.95, reporting: []}}}
    4.16.9: {workloads: {web: {soak_days: 0.2, reporting: [shop-1, shop-4]}, batch: {soak_days: 0.2, reporting: [shop-6]}}}
  stats: {min_version: 4.16.9, min_version_per_workload: {batch: 4.16.9, web: 4.16.9, db: 4.17.0-rc.2}}
publishers:
  lab: {}
clusters:
- name: shop-0
  version: 4.17.0
  available: [4.17.9, 4.17.12, 4.18.1]
  channel: eus-4.18
  channels: [stable-4.17, stable-4.18, stable-4.19, fast-4.17, fast-4.18, fast-4.19, eus-4.18]
  agreed: [sts-4.17]
  policy: {workloads: batch, schedule: '* * * * *', soak-days: 7, sector: stage, mutexes: a, version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-sts,api.openshift.com/gate-ingress'}
- name: shop-1
  version: 4.16.9
  available: [4.16.10, 4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.9, 4.17.12]
  channel: fast-4.17
  channels: [stable-4.16, stable-4.17, fast-4.16, fast-4.17, eus-4.16]
  policy: {workloads: web, schedule: '* * * * *', soak-days: 7, sector: canary, mutexes: b, version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-sts'}
- name: shop-2
  version: 4.17.12
  channel: stable-4.17
  channels: [stable-4.17, stable-4.18, fast-4.17, fast-4.18, eus-4.18]
  sts: true
  agreed: [ocp-4.17, ocp-4.18]
  unhealthy: [EtcdMembersDown]
  policy: {workloads: 'web,batch', schedule: '* * * * *', soak-days: 3, sector: stage, mutexes: 'a,b', blocked-versions: 'metrics/1\.10', version-gate-approvals: 'api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
- name: shop-3
  version: 4.16.21
  available: [4.17.0-rc.2, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, fast-4.16, eus-4.16]
  hosted: true
  sts: true
  agreed: [ocp-4.17, ocp-4.18]
  pools: {workers-0: 4.16.21, workers-1: 4.16.21, workers-2: 4.16.21}
  policy: {workloads: web, schedule: '* * * * *', soak-days: 1, sector: stage, version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
- name: shop-4
  version: 4.16.9
  available: [4.16.10, 4.16.21]
  channel: stable-4.16
  channels: [stable-4.16, stable-4.17, fast-4.16, fast-4.17, eus-4.16]
  sts: true
  agreed: [sts-4.17, ocp-4.18]
  policy: {workloads: web, schedule: '* * * * *', soak-days: 1, mutexes: 'b,a', version-gate-approvals: 'api.openshift.com/gate-ingress,api.openshift.com/gate-ocp,api.openshift.com/gate-sts'}
- name: shop-5
  version: 4.17.9
  available: [4.17.12]
  channel: stable-4.17
  channels: [stable-4.17, fast-4.17]
  hosted: true
  sts: true
  agreed: [sts-4.17, ocp-4.18]
  pools: {workers-0: 4.17.9, workers-1: 4.17.9, workers-2: 4.17.9}
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: stage, mutexes: 'b,a', version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-ingress,api.openshift.com/gate-sts'}
- name: shop-6
  version: 4.16.9
  available: [4.16.10, 4.16.21]
  channel: stable-4.16
  channels: [stable-4.16, stable-4.17, fast-4.16, fast-4.17, eus-4.16]
  hosted: true
  sts: true
  agreed: [sts-4.17]
  pools: {workers-0: 4.16.9, workers-1: 4.16.9}
  upgrades: [{version: 4.16.21, state: pending}]
  unhealthy: [EtcdMembersDown]
  policy: {workloads: batch, schedule: '* * * * *', soak-days: 3, mutexes: b, blocked-versions: '^4\.17\.(?!12$)'}
- name: shop-7
  version: 4.17.0-rc.2
  available: [4.17.0, 4.17.12, 4.18.1]
  channel: fast-4.18
  channels: [stable-4.17, stable-4.18, fast-4.17, fast-4.18, eus-4.18]
  hosted: true
  sts: true
  pools: {workers-0: 4.17.0-rc.2, workers-1: 4.17.0-rc.2}
  upgrades: [{version: 4.18.1, state: started}]
  policy: {workloads: 'db,web', schedule: '* * * * *', soak-days: 0, sector: prod, version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-ingress'}
- name: shop-8
  version: 4.16.10
  available: [4.16.21]
  channel: stable-4.16
  channels: [stable-4.16, stable-4.17, stable-4.18, fast-4.16, fast-4.17, fast-4.18, eus-4.16, eus-4.18]
  hosted: true
  sts: true
  agreed: [sts-4.17]
  pools: {workers-0: 4.16.9}
  policy: {workloads: web, schedule: '* * * * *', soak-days: 7, mutexes: a, version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-sts'}
actions:
- upgrade-node-pool shop-8 workers-0 4.16.10 2026-12-09T01:38:00Z
