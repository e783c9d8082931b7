apiVersion: v1
kind: Service
metadata:
  name: {{ include "drover.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "drover.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "drover.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9090, targetPort: http}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "drover.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ mergeOverwrite (include "drover.labels" . | fromYaml) .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels:
      {{- include "drover.selector" . | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ quote .Values.serviceMonitor.interval }}}
{{- end }}
