# A busy cluster holds its mutex though it has nowhere left to go.
# From conformance case up-to-date-cluster-holds-its-mutex.
now: 2026-03-03T09:30:00Z
clusters:
- name: a
  version: 4.18.21
  channel: stable-4.18
  upgrades: [{version: 4.18.21, state: started}]
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, mutexes: m}
- name: b
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, mutexes: m}
actions: []
