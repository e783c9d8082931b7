# A hosted cluster runs the lowest version among its control plane and pools.
# From conformance case c0384-labels.
now: 2026-10-02T15:41:00Z
settings:
  sector-deps.prod: stage
  sector-max-parallel-upgrades.prod: 100%
  blocked-versions: '^logging/2\..*'
gates:
- {id: ocp-4.18, label: api.openshift.com/gate-ocp, minor: 4.18}
history:
  check_in: 2026-10-02T15:36:00Z
  versions:
    4.16.10: {workloads: {web: {soak_days: 6.95, reporting: [shop-0]}, db: {soak_days: 21.4, reporting: [shop-0]}, batch: {soak_days: 0.9, reporting: []}}}
    4.16.21: {workloads: {db: {soak_days: 0.9, reporting: []}, batch: {soak_days: 0.9, reporting: []}}}
    4.17.0-rc.2: {workloads: {web: {soak_days: 0.2, reporting: []}, db: {soak_days: 7.3, reporting: []}}}
    4.17.0: {workloads: {web: {soak_days: 0.9, reporting: []}, db: {soak_days: 0.2, reporting: []}, batch: {soak_days: 0.2, reporting: []}}}
    4.17.9: {workloads: {web: {soak_days: 21.4, reporting: []}, db: {soak_days: 7.3, reporting: []}, batch: {soak_days: 7.3, reporting: [shop-1]}}}
    4.17.12: {workloads: {db: {soak_days: 6.95, reporting: []}, batch: {soak_days: 21.4, reporting: []}}}
    4.18.1: {workloads: {web: {soak_days: 7.3, reporting: []}, batch: {soak_days: 2.6, reporting: []}}}
  stats: {min_version: 4.16.10, min_version_per_workload: {web: 4.16.10, db: 4.16.10, batch: 4.17.9}}
clusters:
- name: shop-0
  version: 4.16.10
  available: [4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.9, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, stable-4.17, stable-4.18, fast-4.16, fast-4.17, fast-4.18, eus-4.16, eus-4.18]
  hosted: true
  sts: true
  agreed: [ocp-4.18]
  pools: {workers-0: 4.16.9, workers-1: 4.16.9}
  upgrades: [{version: 4.16.10, state: started, pool: workers-0}]
  policy: {workloads: 'web,db', schedule: '@hourly', soak-days: 1, version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
- name: shop-1
  version: 4.17.9
  available: [4.17.12, 4.18.1]
  channel: stable
  channels: [stable-4.17, fast-4.17]
  hosted: true
  sts: true
  pools: {workers-0: 4.17.0, workers-1: 4.17.9}
  policy: {workloads: batch, schedule: '0 0 * * *', soak-days: 7, sector: prod, mutexes: a, version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
actions:
- upgrade-node-pool shop-1 workers-0 4.17.9 2026-10-02T15:47:00Z
