$schema: /drover/rollout-rules-1.yml
rules:
- match: {cluster: late}
  target: {version: 4.20.5, by: 2027-01-05}
  endOfLife: {"4.20": 2027-01-20}
