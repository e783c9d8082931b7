# A cluster for each value of the remaining soak.
start: 2027-01-04T08:00:00Z
upgradeDuration: 24h
accounts: [{clientId: drover, accessToken: simulated, organization: org-shop}]
releases: [{version: 4.20.3}, {version: 4.20.4}, {version: 4.20.5}, {version: 4.20.6}]
organizations:
- name: shop
  labels: {sre-capabilities.aus.blocked-versions: '^4\.20\.6$'}
  clusters:
  - name: dev
    version: 4.20.3
    labels: {sre-capabilities.aus.workloads: shop, sre-capabilities.aus.schedule: "0 * * * *", sre-capabilities.aus.soak-days: "0"}
  - name: canary
    version: 4.20.4
    labels: &week {sre-capabilities.aus.workloads: shop, sre-capabilities.aus.schedule: "0 * * * *", sre-capabilities.aus.soak-days: "7"}
  - {name: prod, version: 4.20.3, labels: *week}
  - {name: running, version: 4.20.3, labels: *week, policies: [{version: 4.20.5, state: started, nextRun: 2027-01-04T07:00:00Z}]}
  - {name: stuck, version: 4.20.3, labels: *week, policies: [{version: 4.20.4, state: delayed, nextRun: 2027-01-04T02:30:00Z}]}
  # Its one slot of the week is after its deadline.
  - name: late
    version: 4.20.4
    labels: {sre-capabilities.aus.workloads: batch, sre-capabilities.aus.schedule: "0 9 * * 5", sre-capabilities.aus.soak-days: "0"}
