$schema: /drover/fleet-1.yml
name: shop
sectors:
- name: stage
- {name: canary, dependencies: [{name: stage}]}
- {name: prod, dependencies: [{name: canary}], maxParallelUpgrades: 25%}
- name: batch-stage
- {name: batch-prod, dependencies: [{name: batch-stage}]}
clusters:
- clusterApi: {kubeconfig: kubeconfig, namespace: batch, selector: env=stage}
  upgradePolicy: {workloads: [batch], schedule: '0 10 3,17 * *', conditions: {soakDays: 0, sector: batch-stage}}
- clusterApi: {kubeconfig: kubeconfig, namespace: batch, selector: env=prod}
  upgradePolicy: {workloads: [batch], schedule: 0 10 * * mon-thu, conditions: {soakDays: 10, sector: batch-prod, mutexes: [batch]}}
