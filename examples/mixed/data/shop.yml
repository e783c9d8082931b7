$schema: /openshift/openshift-cluster-manager-1.yml
labels: {}
name: shop
description: Its clusters are upgraded by the fleet in edge.yml
orgId: org-shop
environment: {$ref: /simulator.yml}
