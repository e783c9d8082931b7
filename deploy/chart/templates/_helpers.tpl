{{/* Short enough to take a shard's number or another suffix. */}}
{{- define "drover.name" -}}
{{- contains "drover" .Release.Name | ternary .Release.Name (printf "%s-drover" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "drover.selector" -}}
app.kubernetes.io/name: drover
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "drover.labels" -}}
{{ include "drover.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "drover.serviceAccount" -}}
{{- if .Values.serviceAccount.create -}}
{{- .Values.serviceAccount.name | default (include "drover.name" .) -}}
{{- else -}}
{{- required "serviceAccount.name is needed when serviceAccount.create is false" .Values.serviceAccount.name -}}
{{- end -}}
{{- end -}}

{{- define "drover.jobNamespace" -}}
{{- .Values.roleJobs.namespace | default .Release.Namespace -}}
{{- end -}}

{{/* The arguments that all shards share. */}}
{{- define "drover.args" -}}
- --listen=:9090
- {{ printf "--jobs=%s" (join "," .Values.jobs) | quote }}
- {{ printf "--state=%s" (.Values.state.s3 | default "/var/lib/drover/state.db") | quote }}
{{- with .Values.interval }}
- --interval={{ . }}
{{- end }}
{{- with .Values.deploys }}
{{- with .atOnce }}
- --deploys-at-once={{ int . }}
{{- end }}
{{- with .rolloutTimeout }}
- {{ printf "--rollout-timeout=%s" . | quote }}
{{- end }}
{{- end }}
{{- if .Values.dryRun }}
- --dry-run
{{- end }}
{{- if .Values.config.secretName }}
- --config=/etc/drover/config.toml
{{- end }}
{{- range .Values.data }}
- {{ printf "--data=%s" . | quote }}
{{- end }}
{{- if .Values.fleet }}
- --data=/etc/fleet
{{- end }}
{{- if .Values.users }}
- --users=/etc/users/users.yml
{{- end }}
{{- if .Values.roleJobs.enabled }}
- {{ required "roleJobs.cluster is needed" .Values.roleJobs.cluster | printf "--job-controller-cluster=%s" | quote }}
- {{ include "drover.jobNamespace" . | printf "--job-controller-namespace=%s" | quote }}
- {{ required "roleJobs.serviceAccount is needed" .Values.roleJobs.serviceAccount | printf "--rosa-job-service-account=%s" | quote }}
- {{ required "roleJobs.role is needed" .Values.roleJobs.role | printf "--rosa-role=%s" | quote }}
{{- with .Values.roleJobs.image }}
- {{ printf "--rosa-job-image=%s" . | quote }}
{{- end }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}
