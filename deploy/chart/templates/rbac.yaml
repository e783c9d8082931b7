{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "drover.serviceAccount" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "drover.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
{{- if and .Values.roleJobs.enabled .Values.roleJobs.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "drover.name" . }}-role-jobs
  namespace: {{ include "drover.jobNamespace" . | quote }}
  labels:
    {{- include "drover.labels" . | nindent 4 }}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, create, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "drover.name" . }}-role-jobs
  namespace: {{ include "drover.jobNamespace" . | quote }}
  labels:
    {{- include "drover.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "drover.name" . }}-role-jobs
subjects:
  {{- range .Values.roleJobs.rbac.subjects }}
  - {{ toJson . }}
  {{- else }}
  - kind: ServiceAccount
    name: {{ include "drover.serviceAccount" . | quote }}
    namespace: {{ quote .Release.Namespace }}
  {{- end }}
{{- end }}
