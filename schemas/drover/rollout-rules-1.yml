$schema: http://json-schema.org/draft-07/schema#
title: drover rollout rules
description: Lasting brakes on rollouts. docs/rules.md explains each field.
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
      acceptRisks: {type: array, items: {type: string, pattern: '^[^*, ]+$'}}
      stuckAfter: {$ref: "#/definitions/duration"}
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
