# A waiting member lists all that holds it, not just the first thing that the steps meet.
now: 2026-03-03T09:30:00Z
settings: {blocked-versions: 4.17.10, sector-deps.prod: stage}
gates:
- {id: ingress, label: api.openshift.com/gate-ingress, minor: "4.18"}
- {id: wif, label: api.openshift.com/gate-wif, minor: "4.18", conditional: true}
history:
  check_in: 2026-03-03T09:30:00Z
  versions:
    4.17.9: {workloads: {web: {soak_days: 2.5, reporting: [stage-1]}}}
clusters:
- name: stage-1
  version: 4.17.9
  upgrades: [{version: 4.18.1, state: started}]
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0, sector: stage, mutexes: db}
- name: prod-1
  version: 4.17.8
  available: [4.17.9, 4.17.10, 4.18.1]
  policy: {workloads: web, schedule: 0 13 * * 1-4, soak-days: 7, sector: prod, mutexes: db}
actions: []
holds:
  stage-1:
  - 'busy: upgrade to 4.18.1 is started'
  prod-1:
  - 'mutex: mutex db is held by stage-1'
  - 'schedule: the next slot of "0 13 * * 1-4" is 2026-03-03 13:00 UTC, until 2026-03-03 13:00 UTC'
  - 'soaking: 4.18.1 has soaked 0 of 7 days for web, and no cluster is adding to that'
  - 'sector: 4.18.1 waits for sector stage: stage-1 does not run it yet for web'
  - 'gate: 4.18.1 needs gate ingress (api.openshift.com/gate-ingress), which the policy does not approve and nobody has agreed to'
  - "blocked: 4.17.10 is blocked by the organization's pattern 4.17.10"
  - 'soaking: 4.17.10 has soaked 0 of 7 days for web, and no cluster is adding to that'
  - 'sector: 4.17.10 waits for sector stage: stage-1 does not run it yet for web'
  - 'soaking: 4.17.9 has soaked 2.5 of 7 days for web, until 2026-03-07 21:30 UTC'
