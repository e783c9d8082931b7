# A fleet for `drover sim`, with no policies yet. See docs/reference/labels.md.
start: 2027-01-04T08:00:00Z
organizations:
- id: org-shop
  name: shop
  clusters:
  - name: stage-1
    version: 4.20.3
    labels: {fleet.monitoring: "true"}
    externalLabels: {area: eu, kind: stage}
  - name: prod-1
    version: 4.20.3
    labels:
      # Set by hand, so only --prune deletes it.
      sre-capabilities.aus.blocked-versions: ^4\.20\.4$
releases:
- {version: 4.20.3}
- {version: 4.20.4}
