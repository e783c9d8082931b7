# An environment is one OCM API, with the login that drover uses there.
$schema: /openshift/openshift-cluster-manager-environment-1.yml
labels: {}
name: simulator
description: What `drover sim` serves
url: http://127.0.0.1:8600
accessTokenClientId: drover
accessTokenUrl: http://127.0.0.1:8600/token
# The table [secrets.ocm] in config.toml.
accessTokenClientSecret: {path: secrets/ocm, field: client_secret}
