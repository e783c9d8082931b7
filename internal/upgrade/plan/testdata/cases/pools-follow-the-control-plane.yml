# A lagging pool is booked at once, whatever the schedule.
# From conformance case c0344-labels.
now: 2026-12-25T03:09:17Z
settings:
  blocked-versions: '4.16.1,^logging/2\..*'
gates:
- {id: sts-4.17, label: api.openshift.com/gate-sts, minor: 4.17, stsOnly: true}
- {id: ocp-4.18, label: api.openshift.com/gate-ocp, minor: 4.18}
clusters:
- name: shop-0
  version: 4.16.8
  available: [4.16.9, 4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.9]
  channel: stable-4.17
  channels: [stable-4.16, fast-4.16, eus-4.16]
  hosted: true
  sts: true
  pools: {workers-0: 4.16.8, workers-1: 4.16.8}
  policy: {workloads: web, schedule: '@hourly', soak-days: 0, mutexes: b, version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ocp,api.openshift.com/gate-ingress'}
- name: shop-1
  version: 4.17.9
  available: [4.17.12, 4.18.1]
  channel: fast-4.18
  channels: [stable-4.17, fast-4.17]
  hosted: true
  sts: true
  agreed: [sts-4.17, ocp-4.18]
  pools: {workers-0: 4.17.9, workers-1: 4.17.0}
  policy: {workloads: db, schedule: '0 12 * * *', soak-days: 0, mutexes: a, version-gate-approvals: 'api.openshift.com/gate-ocp,api.openshift.com/gate-ingress,api.openshift.com/gate-sts'}
- name: shop-2
  version: 4.16.9
  available: [4.16.10, 4.16.21, 4.17.0-rc.2, 4.17.0, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, stable-4.17, fast-4.16, fast-4.17, eus-4.16]
  policy: {workloads: db, schedule: '0 * * * 5#1', soak-days: 0, mutexes: a, version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
- name: shop-3
  version: 4.16.10
  available: [4.17.0-rc.2, 4.17.0, 4.17.9, 4.17.12]
  channel: eus-4.18
  channels: [stable-4.16, stable-4.17, stable-4.18, fast-4.16, fast-4.17, fast-4.18, eus-4.16, eus-4.18]
  agreed: [ocp-4.18]
  policy: {workloads: web, schedule: '0 4 * * *', soak-days: 0, mutexes: 'a,b', blocked-versions: '^logging/2\..*', version-gate-approvals: 'api.openshift.com/gate-sts,api.openshift.com/gate-ingress,api.openshift.com/gate-ocp'}
actions:
- upgrade-node-pool shop-1 workers-1 4.17.9 2026-12-25T03:15:17Z
- upgrade-control-plane shop-0 4.17.9 2026-12-25T04:00:00Z
- agree-gate shop-0 sts-4.17
