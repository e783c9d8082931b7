$schema: /openshift/namespace-1.yml
name: shop-stage
cluster: {$ref: /infra/east.yml}
app: {$ref: /shop/app.yml}
environment: {$ref: /shop/stage.yml}
