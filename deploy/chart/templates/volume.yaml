{{- if not (or .Values.state.s3 .Values.state.volume.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "drover.name" . }}-state
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "drover.labels" . | nindent 4 }}
  annotations:
    # Soak history cannot be rebuilt, so uninstalling leaves it.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.state.volume.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote .Values.state.volume.size }}
{{- end }}
