# A member whose upgrades could not be read holds its mutex; one whose pools could not, its sector too.
now: 2026-03-03T09:30:00Z
settings: {sector-deps.prod: stage}
clusters:
- name: stage-1
  version: 4.17.9
  hosted: true
  unread: pools
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: stage}
- name: prod-1
  version: 4.17.8
  available: [4.17.9]
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: prod}
- name: db-1
  version: 4.17.9
  unread: upgrades
  policy: {workloads: db, schedule: '* * * * *', soak-days: 0, mutexes: db}
- name: db-2
  version: 4.17.8
  available: [4.17.9]
  policy: {workloads: db, schedule: '* * * * *', soak-days: 0, mutexes: db}
actions: []
holds:
  db-1: ['unreadable: could not be read: OCM answered 502']
  db-2: ['mutex: mutex db is held by db-1']
  prod-1: ['sector: 4.17.9 waits for sector stage: stage-1 does not run it yet for web']
