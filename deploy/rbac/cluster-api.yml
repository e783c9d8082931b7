# The least that drover needs on a Cluster API management cluster. It reads no Secret.
# For an entry with a namespace, a RoleBinding of this role there is enough, and one in each namespace that holds its ClusterClasses.
apiVersion: v1
kind: Namespace
metadata:
  name: drover
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drover
  namespace: drover
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drover-cluster-api
rules:
# RBAC cannot limit patch to the version. Leave patch out for status and plan alone, or where every entry has a versionFile.
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters]
  verbs: [get, list, patch]
# Machines are read where workers lag, and before Cluster API v1.14, whose Clusters list no versions.
- apiGroups: [cluster.x-k8s.io]
  resources: [clusterclasses, machines, machinepools]
  verbs: [list]
# Only for Clusters that list no versions. Add the resource of any other control-plane provider.
- apiGroups: [controlplane.cluster.x-k8s.io]
  resources: [kubeadmcontrolplanes]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drover-cluster-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drover-cluster-api
subjects:
- kind: ServiceAccount
  name: drover
  namespace: drover
