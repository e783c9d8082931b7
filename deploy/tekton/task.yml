# One deploy. All Pipelines of a namespace can share this Task. It needs two Secrets there:
#   drover-config  config.toml, which names the data's server and the secrets
#   drover-env     DROVER_STATE, the s3://BUCKET that the triggers and promotions use, and its AWS_* variables
apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: drover-deploy
spec:
  params:
  - {name: saas_file_name, type: string}
  - {name: env_name, type: string}
  - {name: trigger_integration, type: string}
  - {name: trigger_reason, type: string}
  - {name: pipelinerun_name, type: string}
  - {name: logs_url, type: string}
  steps:
  - name: deploy
    # Build it from the Containerfile, and push it to your registry.
    image: localhost/drover:devel
    # No shell reads the parameters, so a reason stays text.
    command: [/drover]
    args:
    - deploy
    - apply
    - --saas-file-name=$(params.saas_file_name)
    - --env-name=$(params.env_name)
    - --trigger-integration=$(params.trigger_integration)
    - --trigger-reason=$(params.trigger_reason)
    - --pipelinerun-name=$(params.pipelinerun_name)
    - --grafana-saas-deploy-url=$(params.logs_url)
    env:
    - {name: DROVER_CONFIG, value: /etc/drover/config.toml}
    envFrom:
    - secretRef: {name: drover-env}
    volumeMounts:
    - {name: config, mountPath: /etc/drover, readOnly: true}
    - {name: tmp, mountPath: /tmp}
    computeResources:
      requests: {cpu: 100m, memory: 128Mi}
      limits: {memory: 512Mi}
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
  volumes:
  # The triggers' runs bind no workspace, so these are plain volumes.
  - {name: config, secret: {secretName: drover-config}}
  - {name: tmp, emptyDir: {}}
