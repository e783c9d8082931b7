# Build the image from the Containerfile and push it to your registry.
image:
  repository: localhost/drover
  tag: devel
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One Deployment for each shard. More than one needs state.s3.
shards: 1
# Time between passes, such as 5m. Empty leaves drover's default.
interval: ""
# Any of upgrades, labels, triggers, deploys and promotions.
jobs: [upgrades]
# For the deploys job. 0 and empty leave drover's defaults.
deploys:
  atOnce: 0
  rolloutTimeout: ""
dryRun: false
# Folders, bundle files or qontract-server URLs. Empty takes graphql.server from the config.
data: []

# An existing Secret that holds config.toml.
config:
  secretName: ""
  key: config.toml

# A fleet file, with or without its $schema. It is a source of data after those above,
# so name the config's server there too if it is still needed.
fleet: {}
# Existing Secrets that hold kubeconfigs. Each key becomes the file /etc/kubeconfigs/SECRET/KEY.
kubeconfigSecrets: []

# The entries of a users file, such as the line that `drover token new` prints.
users: []

state:
  # s3://bucket. Empty keeps SQLite on a volume.
  s3: ""
  volume:
    existingClaim: ""
    size: 1Gi
    storageClassName: ""

# Jobs that upgrade the IAM roles of ROSA STS clusters.
roleJobs:
  enabled: false
  # The name in the datafile of the cluster that runs them.
  cluster: ""
  # Empty is the release's namespace.
  namespace: ""
  serviceAccount: ""
  role: ""
  image: ""
  rbac:
    # Turn this off if the Jobs run on another cluster.
    create: true
    # Whoever that cluster's automationToken belongs to. Empty is drover's own service account.
    subjects: []

serviceAccount:
  create: true
  name: ""
  annotations: {}
  # For Vault's Kubernetes login, and for inCluster in a fleet file. The token is always mounted
  # with roleJobs.enabled, or where the value fleet has an inCluster entry.
  mountToken: false

serviceMonitor:
  enabled: false
  interval: 60s
  labels: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}

# Added to runAsNonRoot and the default seccomp profile. Outside OpenShift, SQLite's volume may need an fsGroup.
podSecurityContext: {}
podAnnotations: {}
terminationGracePeriodSeconds: 60
nodeSelector: {}
tolerations: []
affinity: {}

extraArgs: []
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []
extraInitContainers: []
extraContainers: []
