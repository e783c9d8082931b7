$schema: /drover/rollout-rules-1.yml
rules:
- match: {sector: prod}
  approval: {for: any}
