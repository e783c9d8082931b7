# A publisher's soak counts for the inheritor.
# From conformance case soak-is-inherited.
now: 2026-03-03T09:30:00Z
publishers:
  lab:
    check_in: 2026-03-03T09:25:00Z
    versions:
      4.18.21: {workloads: {web: {soak_days: 9.0, reporting: [l]}}}
    stats: {min_version: 4.18.21, min_version_per_workload: {web: 4.18.21}}
clusters:
- name: p
  version: 4.18.20
  available: [4.18.21]
  channel: stable-4.18
  policy: {workloads: web, schedule: '* * * * *', soak-days: 3}
actions:
- upgrade-cluster p 4.18.21 2026-03-03T09:37:00Z
