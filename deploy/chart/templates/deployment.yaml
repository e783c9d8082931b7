{{- $v := .Values }}
{{- $shards := int $v.shards }}
{{- if and (gt $shards 1) (not $v.state.s3) }}
{{- fail "more than one shard needs state.s3: shards cannot share SQLite" }}
{{- end }}
{{- range $shard := until $shards }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "drover.name" $ }}-{{ $shard }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "drover.labels" $ | nindent 4 }}
spec:
  replicas: 1
  # SQLite's volume has one writer, and on S3 a second pod would only wait for locks.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "drover.selector" $ | nindent 6 }}
      drover/shard: {{ quote $shard }}
  template:
    metadata:
      labels:
        {{- include "drover.labels" $ | nindent 8 }}
        drover/shard: {{ quote $shard }}
      annotations: {{ toJson $v.podAnnotations }}
    spec:
      serviceAccountName: {{ include "drover.serviceAccount" $ | quote }}
      automountServiceAccountToken: {{ or $v.serviceAccount.mountToken $v.roleJobs.enabled (toJson $v.fleet | contains `"inCluster":true`) }}
      # A Service named drover would otherwise set DROVER_PORT and the like, which read as flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ int $v.terminationGracePeriodSeconds }}
      # No uid is named, because OpenShift assigns one.
      securityContext: {{ mergeOverwrite (dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault")) $v.podSecurityContext | toJson }}
      imagePullSecrets: {{ toJson $v.imagePullSecrets }}
      nodeSelector: {{ toJson $v.nodeSelector }}
      tolerations: {{ toJson $v.tolerations }}
      affinity: {{ toJson $v.affinity }}
      initContainers: {{ toJson $v.extraInitContainers }}
      containers:
        - name: drover
          image: {{ printf "%s:%s" $v.image.repository $v.image.tag | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args:
            - run
            - --shards={{ $shards }}
            - --shard-id={{ $shard }}
            {{- include "drover.args" $ | nindent 12 }}
          env: {{ toJson $v.extraEnv }}
          envFrom: {{ toJson $v.extraEnvFrom }}
          ports:
            - {name: http, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{ toJson $v.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if not $v.state.s3 }}
            - {name: state, mountPath: /var/lib/drover}
            {{- end }}
            {{- if $v.config.secretName }}
            - {name: config, mountPath: /etc/drover, readOnly: true}
            {{- end }}
            {{- if $v.fleet }}
            - {name: fleet, mountPath: /etc/fleet, readOnly: true}
            {{- end }}
            {{- if $v.users }}
            - {name: users, mountPath: /etc/users, readOnly: true}
            {{- end }}
            {{- range $i, $secret := $v.kubeconfigSecrets }}
            - {name: kubeconfig-{{ $i }}, mountPath: /etc/kubeconfigs/{{ $secret }}, readOnly: true}
            {{- end }}
            {{- range $v.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
        {{- range $v.extraContainers }}
        - {{ toJson . }}
        {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if not $v.state.s3 }}
        - name: state
          persistentVolumeClaim:
            claimName: {{ $v.state.volume.existingClaim | default (printf "%s-state" (include "drover.name" $)) | quote }}
        {{- end }}
        {{- if $v.config.secretName }}
        - name: config
          secret:
            secretName: {{ quote $v.config.secretName }}
            items:
              - {key: {{ quote $v.config.key }}, path: config.toml}
        {{- end }}
        {{- if $v.fleet }}
        - name: fleet
          configMap:
            name: {{ include "drover.name" $ }}-fleet
        {{- end }}
        {{- if $v.users }}
        - name: users
          configMap:
            name: {{ include "drover.name" $ }}-users
        {{- end }}
        {{- range $i, $secret := $v.kubeconfigSecrets }}
        # Optional, so that one missing Secret stops only its own clusters.
        - name: kubeconfig-{{ $i }}
          secret: {secretName: {{ quote $secret }}, optional: true}
        {{- end }}
        {{- range $v.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
