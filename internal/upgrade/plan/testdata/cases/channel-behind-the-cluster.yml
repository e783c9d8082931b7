# A channel moves on once the cluster has reached or passed its minor.
# From conformance case channel-behind-the-cluster.
now: 2026-03-03T09:30:00Z
clusters:
- name: a
  version: 4.18.21
  channel: stable-4.17
  channels: [stable-4.17, stable-4.18, stable-4.19]
  policy: {workloads: web, schedule: '* * * * *', soak-days: 0}
actions:
- switch-channel a stable-4.18
