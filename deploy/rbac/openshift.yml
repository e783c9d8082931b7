# The least that drover needs on a self-managed OpenShift cluster. Apply it to each such cluster of a fleet.
apiVersion: v1
kind: Namespace
metadata: {name: drover}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: drover, namespace: drover}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: drover-openshift}
rules:
- apiGroups: [config.openshift.io]
  resources: [clusterversions]
  resourceNames: [version]
  verbs: [get, patch]
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools]
  verbs: [list]
# These two tell a hosted cluster, and one that OCM manages.
- apiGroups: [config.openshift.io]
  resources: [infrastructures]
  resourceNames: [cluster]
  verbs: [get]
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [openshift-managed-upgrade-operator]
  verbs: [get]
# These are for the pre-flight checks. One that a rule skips needs no right.
- apiGroups: [config.openshift.io]
  resources: [clusteroperators]
  verbs: [list]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
- apiGroups: [apiserver.openshift.io]
  resources: [apirequestcounts]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: drover-openshift}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drover-openshift}
subjects: [{kind: ServiceAccount, name: drover, namespace: drover}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: drover-admin-gates, namespace: openshift-config-managed}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [admin-gates]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: drover-admin-gates, namespace: openshift-config-managed}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: drover-admin-gates}
subjects: [{kind: ServiceAccount, name: drover, namespace: drover}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: drover-admin-acks, namespace: openshift-config}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [admin-acks]
  verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: drover-admin-acks, namespace: openshift-config}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: drover-admin-acks}
subjects: [{kind: ServiceAccount, name: drover, namespace: drover}]
