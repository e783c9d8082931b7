$schema: http://json-schema.org/draft-07/schema#
title: drover fleet
description: One rollout over OCM, self-managed OpenShift and Cluster API. docs/reference/fleets.md explains each field.
type: object
additionalProperties: false
required: [$schema, name, clusters]
properties:
  $schema: {const: /drover/fleet-1.yml}
  name: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$'}
  description: {description: For readers.}
  labels: {description: For other tools.}
  blockedVersions: {$ref: "#/definitions/texts"}
  endOfLife: {type: object, minProperties: 1, additionalProperties: {type: string}}
  inheritVersionData: {type: array, items: {$ref: "#/definitions/ref"}}
  sectors:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/definitions/text"}
        maxParallelUpgrades: {type: [string, integer], pattern: '^[0-9]+%?$'}
        dependencies:
          type: array
          items: {type: object, additionalProperties: false, required: [name], properties: {name: {$ref: "#/definitions/text"}}}
  clusters: {type: array, items: {$ref: "#/definitions/entry"}}
definitions:
  text: {type: [string, number], minLength: 1}
  texts: {type: array, items: {$ref: "#/definitions/text"}}
  ref: {type: object, additionalProperties: false, required: [$ref], properties: {$ref: {type: string}}}
  secret:
    type: object
    oneOf: [{required: [path]}, {required: [env]}, {required: [file]}]
    dependencies: {path: [field], version: [path]}
    properties:
      path: {$ref: "#/definitions/text"}
      env: {$ref: "#/definitions/text"}
      file: {$ref: "#/definitions/text"}
      field: {$ref: "#/definitions/text"}
      version: {type: integer, minimum: 0}
      format: {enum: [plain, base64]}
  oneAccess:
    oneOf: [{required: [kubeconfig]}, {required: [kubeconfigSecret]}, {required: [cluster]}, {required: [inCluster]}]
    dependencies:
      context: {anyOf: [{required: [kubeconfig]}, {required: [kubeconfigSecret]}]}
  entry:
    type: object
    additionalProperties: false
    required: [upgradePolicy]
    oneOf: [{required: [name, ocm]}, {required: [name, openshift]}, {required: [clusterApi]}]
    dependencies: {versions: [clusterApi], versionFile: [clusterApi]}
    properties:
      name: {$ref: "#/definitions/text"}
      ocm: {$ref: "#/definitions/ref"}
      openshift:
        type: object
        additionalProperties: false
        allOf: [{$ref: "#/definitions/oneAccess"}]
        properties:
          kubeconfig: {type: string}
          context: {$ref: "#/definitions/text"}
          kubeconfigSecret: {$ref: "#/definitions/secret"}
          cluster: {$ref: "#/definitions/ref"}
          inCluster: {const: true}
      clusterApi:
        type: object
        additionalProperties: false
        allOf: [{$ref: "#/definitions/oneAccess"}]
        properties:
          kubeconfig: {type: string}
          context: {$ref: "#/definitions/text"}
          kubeconfigSecret: {$ref: "#/definitions/secret"}
          cluster: {$ref: "#/definitions/ref"}
          inCluster: {const: true}
          namespace: {type: [string, integer], pattern: '^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$'}
          selector: {type: string, minLength: 1}
          versionFile: {type: string}
      versions: {type: array, items: {type: string, pattern: '^v?[0-9]+\.[0-9]+\.[0-9]+'}}
      versionFile: {type: string}
      upgradePolicy:
        type: object
        additionalProperties: false
        required: [workloads, schedule, conditions]
        properties:
          workloads: {type: array, minItems: 1, items: {$ref: "#/definitions/text"}}
          schedule: {type: string}
          schedule_type: {description: "Ignored, as in an organization file."}
          versionGateApprovals: {$ref: "#/definitions/texts"}
          conditions:
            type: object
            additionalProperties: false
            required: [soakDays]
            properties:
              soakDays: {type: integer, minimum: 0}
              sector: {$ref: "#/definitions/text"}
              mutexes: {$ref: "#/definitions/texts"}
              blockedVersions: {$ref: "#/definitions/texts"}
