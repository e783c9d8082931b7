# Where OCM is, and how to log in. With DROVER_SIM set, drover asks the simulator and reads no secret.
$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: simulator
url: http://127.0.0.1:8600
accessTokenClientId: drover
accessTokenUrl: http://127.0.0.1:8600/token
accessTokenClientSecret: {path: secrets/ocm, field: client_secret}
