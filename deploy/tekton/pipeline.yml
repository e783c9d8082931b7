# The Pipeline that the triggers start for the saas file of examples/delivery. Each saas file needs one, in the namespace of its
# pipelinesProvider, named o-<the provider's pipelineTemplates.openshiftSaasDeploy.name>-<saas file>.
apiVersion: tekton.dev/v1
kind: Pipeline
metadata:
  name: o-deploy-saas-shop
spec:
  params:
  - {name: saas_file_name, type: string}
  - {name: env_name, type: string}
  - {name: tkn_cluster_console_url, type: string}
  - {name: tkn_namespace_name, type: string}
  # A run has these two only with --include-trigger-trace.
  - {name: trigger_integration, type: string, default: ""}
  - {name: trigger_reason, type: string, default: ""}
  tasks:
  - name: deploy
    taskRef: {name: drover-deploy}
    params:
    - {name: saas_file_name, value: $(params.saas_file_name)}
    - {name: env_name, value: $(params.env_name)}
    - {name: trigger_integration, value: $(params.trigger_integration)}
    - {name: trigger_reason, value: $(params.trigger_reason)}
    - {name: pipelinerun_name, value: $(context.pipelineRun.name)}
    - name: logs_url
      value: $(params.tkn_cluster_console_url)/k8s/ns/$(params.tkn_namespace_name)/tekton.dev~v1~PipelineRun/$(context.pipelineRun.name)/logs
