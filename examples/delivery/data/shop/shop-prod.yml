$schema: /openshift/namespace-1.yml
name: shop-prod
cluster: {$ref: /infra/east.yml}
app: {$ref: /shop/app.yml}
environment: {$ref: /shop/production.yml}
