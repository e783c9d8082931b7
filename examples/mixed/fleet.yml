# A simulated world with all three kinds of cluster. data/edge.yml holds their policies.
start: 2027-01-04
releases:
- {version: 4.20.4}
- {version: 4.20.5, at: 2027-01-11}

organizations:
- name: shop
  clusters:
  - {name: stage, count: 2, version: 4.20.3}

openshift:
- {name: store-1, version: 4.20.3, pools: [{name: worker, lag: 2h}]}
# This one is exposed to a known risk of 4.20.5, and so stays behind.
- {name: store-2, version: 4.20.3, risks: [{version: 4.20.5, name: DiskDriverCrash}]}

clusterApi:
- name: management
  classes: [{versions: [1.33.4, 1.34.1]}]
  clusters:
  - {name: batch, namespace: tenants, count: 2, version: 1.33.4}
