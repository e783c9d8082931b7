{{- with .Values.users }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "drover.name" $ }}-users
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "drover.labels" $ | nindent 4 }}
data:
  users.yml: {{ dict "users" . | toYaml | quote }}
{{- end }}
