$schema: /openshift/fleet-labels-spec-1.yml
name: monitoring
ocmEnv: {$ref: /ocm/simulator.yml}
managedSubscriptionLabelPrefix: sre-capabilities.dtp.v3
labelDefaults:
- name: opted-in
  matchSubscriptionLabels: {fleet.monitoring: "true"}
  subscriptionLabelTemplate:
    path: /fleet/monitoring-labels.yml.j2
    variables: {tenants: {default: tenant-us, eu: tenant-eu}}
# drover adds and drops entries. Their labels are yours to edit.
clusters: []
