# Deploys are runs of the Pipeline o-deploy-saas-shop, in this namespace.
$schema: /app-sre/pipelines-provider-1.yml
name: shop-tekton
provider: tekton
namespace: {$ref: /shop/shop-pipelines.yml}
pipelineTemplates:
  openshiftSaasDeploy: {name: deploy}
