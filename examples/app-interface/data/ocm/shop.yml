# Policies by labels: this file only names the organization. Schedules, soak and
# sectors are OCM labels on it and on its clusters; see examples/fleet.yml.
$schema: /openshift/openshift-cluster-manager-1.yml
labels: {}
name: shop
description: Its cluster owners set their own policies
orgId: org-shop
environment: {$ref: /ocm/simulator.yml}
