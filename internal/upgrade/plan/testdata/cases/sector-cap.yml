# A sector limit also binds clusters that have no mutex.
now: 2026-03-03T09:30:00Z
settings: {sector-max-parallel-upgrades.prod: 1}
clusters:
- {name: a, version: 4.17.8, available: [4.17.9], policy: &p {workloads: web, schedule: '@hourly', soak-days: 0, sector: prod}}
- {name: b, version: 4.17.8, available: [4.17.9], policy: *p}
actions:
- upgrade-cluster a 4.17.9 2026-03-03T10:00:00Z
holds:
  b: ['sector-limit: sector prod allows 1 at a time, and a is busy']
