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
  targets:
  - namespace: {$ref: /shop/shop-stage.yml}
    ref: main
    # A commit on main is deployed once, when both images have its first seven characters as a tag.
    images:
    - {org: {$ref: /infra/acme.yml}, name: api}
    - {org: {$ref: /infra/acme.yml}, name: web}
