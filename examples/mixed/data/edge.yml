# One rollout over the clusters of ../fleet.yml.
$schema: /drover/fleet-1.yml
name: edge
sectors:
- name: stage
- name: prod
  dependencies: [{name: stage}]
clusters:
- name: stage-1
  ocm: {$ref: /shop.yml}
  upgradePolicy: &stage {workloads: [web], schedule: 0 9 * * *, conditions: {soakDays: 0, sector: stage}}
- {name: stage-2, ocm: {$ref: /shop.yml}, upgradePolicy: *stage}

# Soak on the OCM clusters counts for these. 'drover sim --dir sim' writes the kubeconfig.
- name: store-1
  openshift: {kubeconfig: sim/sim-kubeconfig, context: store-1}
  upgradePolicy: &store {workloads: [web], schedule: 15 2 * * *, conditions: {soakDays: 4, sector: prod, mutexes: [north]}}
- {name: store-2, openshift: {kubeconfig: sim/sim-kubeconfig, context: store-2}, upgradePolicy: *store}

# These take turns with the stores.
- clusterApi: {kubeconfig: sim/sim-kubeconfig, context: management, namespace: tenants}
  upgradePolicy: {workloads: [batch], schedule: 15 2 * * *, conditions: {soakDays: 0, mutexes: [north]}}
