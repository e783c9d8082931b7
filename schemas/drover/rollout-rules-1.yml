$schema: http://json-schema.org/draft-07/schema#
title: drover rollout rules
description: Lasting brakes on rollouts. docs/reference/rules.md explains each field.
type: object
additionalProperties: false
required: [$schema, rules]
properties:
  $schema: {const: /drover/rollout-rules-1.yml}
  name: {type: string}
  description: {type: string}
  labels: {type: object}
  rules: {type: array, items: {$ref: "#/definitions/rule"}}
definitions:
  name: {type: [string, number], pattern: '^[^*]*[^*\s][^*]*$'}
  names:
    oneOf:
    - $ref: "#/definitions/name"
    - {type: array, minItems: 1, items: {$ref: "#/definitions/name"}}
  duration:
    description: Such as 90m, 48h or 2d.
    type: string
    pattern: '^(0|([0-9]+(\.[0-9]+)?[dhms])+)$'
  time:
    description: A date, or a date and time. Without an offset, it is in the rule's time zone.
    type: string
    pattern: '^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}.*)?$'
  text: {type: [string, number], pattern: '\S'}
  address: {type: string, pattern: '^\s*https?://[^/@\s]+([/?#].*)?\s*$'}
  secret:
    description: A reference to a secret. docs/reference/secrets.md explains it.
    type: object
    additionalProperties: false
    oneOf: [{required: [path, field]}, {required: [env]}, {required: [file]}]
    properties:
      path: {type: string}
      env: {type: string}
      file: {type: string}
      field: {type: string}
      version: {type: integer, minimum: 0}
      format: {enum: [plain, base64]}
  check:
    description: docs/reference/checks.md explains each field.
    type: object
    additionalProperties: false
    required: [name, when]
    oneOf: [{required: [prometheus]}, {required: [webhook]}]
    dependencies:
      for: {properties: {when: {const: after}}}
      timeout: {required: [webhook], properties: {webhook: {not: {required: [timeout]}}}}
    properties:
      name: {$ref: "#/definitions/text"}
      when: {enum: [before, after]}
      for: {$ref: "#/definitions/duration"}
      timeout: {$ref: "#/definitions/duration"}
      prometheus:
        type: object
        additionalProperties: false
        required: [url, query]
        anyOf: [{required: [min]}, {required: [max]}]
        properties:
          url: {$ref: "#/definitions/address"}
          query: {$ref: "#/definitions/text"}
          min: {type: number}
          max: {type: number}
          token: {$ref: "#/definitions/secret"}
      webhook:
        type: object
        additionalProperties: false
        required: [url, secret]
        properties:
          url: {$ref: "#/definitions/address"}
          secret: {$ref: "#/definitions/secret"}
          timeout: {$ref: "#/definitions/duration"}
  route:
    description: docs/reference/notifications.md explains each field.
    type: object
    additionalProperties: false
    oneOf: [{required: [slackChannel]}, {required: [slackWebhook]}, {required: [webhook]}]
    dependencies: {token: [slackChannel], secret: [webhook]}
    properties:
      slackChannel: {type: string, pattern: '^[^\s:/,]{1,81}$'}
      token: {$ref: "#/definitions/secret"}
      slackWebhook: {$ref: "#/definitions/secret"}
      webhook: {$ref: "#/definitions/secret"}
      secret: {$ref: "#/definitions/secret"}
      kinds:
        type: array
        minItems: 1
        items:
          enum: [all, halted, failed, stuck, order-given, order-lifted, check-failed, approval-wanted, deadline-late, finished, started,
                 withdrawn, cancelled, booked, upcoming, digest]
  rule:
    type: object
    additionalProperties: false
    properties:
      name: {type: string}
      description: {type: string}
      match:
        type: object
        additionalProperties: false
        properties:
          org: {$ref: "#/definitions/names"}
          sector: {$ref: "#/definitions/names"}
          workload: {$ref: "#/definitions/names"}
          cluster: {$ref: "#/definitions/names"}
          environment: {$ref: "#/definitions/names"}
          saasFile: {$ref: "#/definitions/names"}
      timezone: {type: string, minLength: 1, description: An IANA time zone.}
      nodePools: {enum: [follow, schedule]}
      withdraw: {enum: [own, any]}
      target:
        type: object
        additionalProperties: false
        required: [version]
        properties:
          version: {type: [string, number], description: A minor or one release.}
          by: {type: string, description: A date or end-of-life.}
      updateGraph: {type: string, minLength: 1}
      endOfLife: {type: object, minProperties: 1, additionalProperties: {type: string}}
      acceptRisks: {type: array, items: {type: string, pattern: '^[^*, ]+$'}}
      stuckAfter: {$ref: "#/definitions/duration"}
      approval:
        type: object
        additionalProperties: false
        required: [for]
        properties:
          for: {enum: [minor, any]}
          count: {type: integer, minimum: 1}
          verified: {type: boolean}
      window: {$ref: "#/definitions/duration"}
      expectedDuration: {$ref: "#/definitions/duration"}
      preflight:
        oneOf:
        - type: boolean
        - type: object
          additionalProperties: false
          required: [skip]
          properties:
            skip:
              type: array
              items: {enum: [alerts, disruption-budgets, limited-support, nodes, operators, pools, removed-apis]}
      notify: {type: array, maxItems: 20, items: {$ref: "#/definitions/route"}}
      checks: {type: array, maxItems: 100, items: {$ref: "#/definitions/check"}}
      soak:
        type: object
        additionalProperties: false
        properties:
          minAge: {$ref: "#/definitions/duration"}
          minClusters: {type: integer, minimum: 0}
          maxGap: {$ref: "#/definitions/duration"}
          requireTelemetry: {type: boolean}
          requireHealthy: {type: boolean}
          stay: {type: boolean}
          stayFor: {$ref: "#/definitions/duration"}
      halt:
        type: object
        additionalProperties: false
        dependencies: {unhealthyFor: [unhealthyWithin]}
        properties:
          failures: {type: integer, minimum: 1}
          unhealthyWithin: {$ref: "#/definitions/duration"}
          unhealthyFor: {$ref: "#/definitions/duration"}
      freezes:
        type: [array, "null"]
        items:
          type: object
          additionalProperties: false
          required: [from, until]
          properties:
            from: {$ref: "#/definitions/time"}
            until: {$ref: "#/definitions/time"}
            reason: {type: string}
            only: {enum: [all, minor]}
            covers: {type: array, items: {enum: [upgrades, triggers, promotions]}}
