{{- with .Values.fleet }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "drover.name" $ }}-fleet
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "drover.labels" $ | nindent 4 }}
data:
  fleet.yml: {{ merge (dict "$schema" "/drover/fleet-1.yml") . | toYaml | quote }}
{{- end }}
