# An upgrade on a pool that is level still makes its cluster busy.
# From conformance case level-pool-holds-its-mutex.
now: 2026-03-03T09:30:00Z
clusters:
- name: a
  version: 4.18.21
  channel: stable-4.18
  hosted: true
  pools: {workers: 4.18.21}
  upgrades: [{version: 4.18.21, state: started, pool: workers}]
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, mutexes: m}
- name: b
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, mutexes: m}
actions: []
