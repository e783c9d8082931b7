# A closed gate on the highest version lets the next one through.
# From conformance case c0283-labels.
now: 2026-12-11T21:37:00Z
settings:
  blocked-versions: '^4\.1[78]\.\d$,^.*-rc\..*$'
gates:
- {id: ocp-4.17, label: api.openshift.com/gate-ocp, minor: 4.17}
- {id: sts-4.17, label: api.openshift.com/gate-sts, minor: 4.17, stsOnly: true}
- {id: sts-4.18, label: api.openshift.com/gate-sts, minor: 4.18, stsOnly: true}
- {id: ingress-4.18, label: api.openshift.com/gate-ingress, minor: 4.18}
clusters:
- name: shop-0
  version: 4.17.0-rc.2
  available: [4.17.9, 4.17.12, 4.18.1]
  channel: stable-4.18
  channels: [stable-4.17, stable-4.18, fast-4.17, fast-4.18, eus-4.18]
  agreed: [ocp-4.17, sts-4.18]
  upgrades: [{version: 4.17.9, state: pending}]
  policy: {workloads: web, schedule: '0 * 15-21 * fri', soak-days: 3, version-gate-approvals: 'api.openshift.com/gate-ingress,api.openshift.com/gate-sts,api.openshift.com/gate-ocp'}
- name: shop-1
  version: 4.16.9
  available: [4.16.10, 4.16.21, 4.17.0-rc.2, 4.17.9, 4.17.12]
  channel: stable-4.17
  channels: [stable-4.16, stable-4.17, fast-4.16, fast-4.17, eus-4.16]
  hosted: true
  sts: true
  pools: {workers-0: 4.16.9, workers-1: 4.16.9, workers-2: 4.16.9}
  policy: {workloads: 'db,batch', schedule: '0 * * * 5#2', soak-days: 0, mutexes: a, version-gate-approvals: 'api.openshift.com/gate-ingress,api.openshift.com/gate-sts'}
- name: shop-2
  version: 4.16.9
  available: [4.16.21]
  channel: stable
  channels: [stable-4.16, stable-4.17, fast-4.16, fast-4.17, eus-4.16]
  hosted: true
  sts: true
  agreed: [ingress-4.18]
  pools: {workers-0: 4.16.9, workers-1: 4.16.9, workers-2: 4.16.9}
  upgrades: [{version: 4.16.21, state: scheduled}]
  policy: {workloads: batch, schedule: '0 * 15-21 * fri', soak-days: 1, blocked-versions: '^4\.1[78]\.\d$'}
- name: shop-3
  version: 4.17.9
  available: [4.17.12, 4.18.1]
  channel: stable-4.18
  channels: [stable-4.17, fast-4.17]
  hosted: true
  sts: true
  agreed: [sts-4.17]
  pools: {workers-0: 4.17.9}
  policy: {workloads: 'batch,db', schedule: '0 22 * * *', soak-days: 1, mutexes: b}
- name: shop-4
  version: 4.17.0
  available: [4.17.12, 4.18.1]
  channel: stable
  channels: [stable-4.17, stable-4.18, stable-4.19, fast-4.17, fast-4.18, fast-4.19, eus-4.18]
  sts: true
  agreed: [sts-4.17]
  policy: {workloads: batch, schedule: '0 * * * 5#1', soak-days: 3, version-gate-approvals: api.openshift.com/gate-sts}
actions:
- upgrade-control-plane shop-1 4.16.21 2026-12-11T22:00:00Z
