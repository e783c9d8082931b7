$schema: /dependencies/quay-org-1.yml
name: acme
instance: {$ref: /infra/registry.yml}
