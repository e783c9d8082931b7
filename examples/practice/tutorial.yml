# The simulated clusters of docs/learn/tutorial.md. Their policies are in data/.
start: 2027-01-04T08:00:00Z
upgradeDuration: 45m
organizations:
- name: shop
  clusters:
  - {name: stage, count: 2, version: 4.20.3}
  - {name: prod, count: 2, version: 4.20.3}
releases:
- {version: 4.20.3}
- {version: 4.20.4}
- {version: 4.20.5, at: 2027-01-07}
- {version: 4.20.6, at: 2027-01-08}
failures:
- {version: 4.20.5, cluster: stage-2, kind: fail}
