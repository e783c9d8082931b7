$schema: /app-sre/saas-file-2.yml
name: saas-shop
app: {$ref: /shop/app.yml}
pipelinesProvider: {$ref: /shop/tekton.yml}
managedResourceTypes: [Deployment, Service]
imagePatterns: [registry.example.com/acme/]
authentication:
  image: {path: secrets/registry, field: all}
resourceTemplates:
- name: shop
  url: https://gitlab.example.com/acme/shop
  path: /deploy/template.yml
  parameters: {REGISTRY: registry.example.com/acme}
  targets:
  - namespace: {$ref: /shop/shop-stage.yml}
    ref: main
    # A commit on main is deployed once, when both images have its first seven characters as a tag.
    images:
    - {org: {$ref: /infra/acme.yml}, name: api}
    - {org: {$ref: /infra/acme.yml}, name: web}
    promotion: {publish: [shop-stage-ok]}
  - namespace: {$ref: /shop/shop-prod.yml}
    ref: 0123456789abcdef0123456789abcdef01234567 # drover promotions moves this
    parameters: {REPLICAS: 3}
    promotion: {auto: true, subscribe: [shop-stage-ok], soakDays: 1}
