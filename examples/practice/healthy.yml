# The simulated clusters of the runbooks for a security fix and a lost state. Their policies are in data/.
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
