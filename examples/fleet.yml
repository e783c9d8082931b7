# A fleet for `drover sim`: upgrades flow from dev through stage to prod. See docs/tasks/simulator.md.
start: 2027-01-04T08:00:00Z

organizations:
- id: org-shop
  name: shop
  labels:
    sre-capabilities.aus.sector-deps.stage: dev
    sre-capabilities.aus.sector-deps.prod: stage
    sre-capabilities.aus.sector-max-parallel-upgrades.prod: "1"
  clusters:
  - name: dev
    count: 2
    version: 4.20.3
    labels:
      sre-capabilities.aus.workloads: shop
      sre-capabilities.aus.schedule: "0 * * * *"
      sre-capabilities.aus.soak-days: "0"
      sre-capabilities.aus.sector: dev
  - name: stage
    count: 2
    version: 4.20.3
    labels:
      sre-capabilities.aus.workloads: shop
      sre-capabilities.aus.schedule: "0 9-16 * * 1-5"
      sre-capabilities.aus.soak-days: "2"
      sre-capabilities.aus.sector: stage
  - name: prod
    count: 3
    version: 4.20.3
    upgradeDuration: 90m
    labels: &prod
      sre-capabilities.aus.workloads: shop
      sre-capabilities.aus.schedule: "0 9-15 * * 1-4"
      sre-capabilities.aus.soak-days: "7"
      sre-capabilities.aus.sector: prod
  - name: prod-hosted
    hosted: true
    version: 4.20.3
    nodePools: [{id: workers}, {id: batch}]
    labels: *prod

releases:
- {version: 4.20.3}
- {version: 4.20.4, at: 2027-01-04}
- {version: 4.20.5, at: 2027-01-12}
- {version: 4.21.0, at: 2027-01-26}

gates:
- {minor: "4.21", description: OpenShift 4.21 removes deprecated APIs.}

failures:
- {version: 4.20.5, cluster: stage-2, kind: fail, times: 1}
