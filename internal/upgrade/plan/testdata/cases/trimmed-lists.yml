# Spaces around list items mean nothing.
# From conformance case c0313-labels.
now: 2026-11-01T12:58:17Z
settings:
  blocked-versions: '^4\.17\..*$'
gates:
- {id: sts-4.17, label: api.openshift.com/gate-sts, minor: 4.17, stsOnly: true}
- {id: ingress-4.17, label: api.openshift.com/gate-ingress, minor: 4.17}
- {id: ocp-4.18, label: api.openshift.com/gate-ocp, minor: 4.18}
- {id: sts-4.18, label: api.openshift.com/gate-sts, minor: 4.18, stsOnly: true}
- {id: ingress-4.18, label: api.openshift.com/gate-ingress, minor: 4.18}
history:
  check_in: 2026-10-31T12:58:17Z
  versions:
    4.16.10: {workloads: {web: {soak_days: 6.95, reporting: [shop-0, shop-1]}, db: {soak_days: 0.9, reporting: [shop-0]}}}
    4.16.21: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 7.3, reporting: []}}}
    4.17.0-rc.2: {workloads: {batch: {soak_days: 2.6, reporting: []}, db: {soak_days: 2.6, reporting: [shop-2]}}}
    4.17.0: {workloads: {web: {soak_days: 7.3, reporting: []}, db: {soak_days: 6.95, reporting: []}}}
    4.17.9: {workloads: {web: {soak_days: 6.95, reporting: []}, db: {soak_days: 2.6, reporting: []}}}
    4.17.12: {workloads: {web: {soak_days: 7.3, reporting: []}, batch: {soak_days: 7.3, reporting: []}}}
    4.18.1: {workloads: {web: {soak_days: 21.4, reporting: []}, db: {soak_days: 21.4, reporting: []}}}
  stats: {min_version: 4.16.10, min_version_per_workload: {db: 4.16.10, web: 4.16.10}}
clusters:
- name: shop-0
  version: 4.16.10
  available: [4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.9, 4.17.12]
  channel: fast-4.17
  channels: [stable-4.16, stable-4.17, stable-4.18, fast-4.16, fast-4.17, fast-4.18, eus-4.16, eus-4.18]
  hosted: true
  sts: true
  agreed: [sts-4.17, ingress-4.17, ocp-4.18]
  pools: {workers-0: 4.16.10}
  policy: {workloads: 'db, web', schedule: '* * * * *', soak-days: 0, blocked-versions: '^.*-rc\..*$', version-gate-approvals: 'api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
- name: shop-1
  version: 4.16.10
  available: [4.16.21, 4.17.0, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, stable-4.17, stable-4.18, fast-4.16, fast-4.17, fast-4.18, eus-4.16, eus-4.18]
  agreed: [sts-4.17, ingress-4.17, ocp-4.18, sts-4.18]
  policy: {workloads: web, schedule: '* * * * *', soak-days: 3, mutexes: b, blocked-versions: 4.16.1, version-gate-approvals: api.openshift.com/gate-ocp}
- name: shop-2
  version: 4.17.0-rc.2
  available: [4.17.0, 4.17.9, 4.17.12, 4.18.1]
  channel: fast-4.18
  channels: [stable-4.17, stable-4.18, fast-4.17, fast-4.18, eus-4.18]
  agreed: [sts-4.18, ingress-4.18]
  upgrades: [{version: 4.17.12, state: delayed}]
  policy: {workloads: db, schedule: '* * * * *', soak-days: 0, mutexes: a, version-gate-approvals: api.openshift.com/gate-ingress}
actions:
- upgrade-control-plane shop-0 4.16.21 2026-11-01T13:05:00Z
- upgrade-cluster shop-1 4.16.21 2026-11-01T13:05:00Z
