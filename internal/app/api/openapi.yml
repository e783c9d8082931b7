openapi: 3.1.0
info:
  title: drover
  version: "1"
  description: >-
    The orders of a running service, and the answers of the commands that only read.
    A parameter or field that is not described here is refused.
    The dashboard has further routes, which give the data of its pages from the latest pass and are not described here:
    /fleet, /clusters, /clusters/{org}/{cluster}, /waiting, /forecast, /history and /deploys. GET /api/v1/ lists them.
servers: [{url: /api/v1}]
security: [{token: []}]
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List the orders, oldest first.
      parameters:
      - {name: all, in: query, description: Also those that have expired., schema: {type: boolean}}
      - $ref: "#/components/parameters/json"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/width"
      responses:
        "200": {$ref: "#/components/responses/Orders"}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: giveOrder
      summary: Give an order under the verified name. With 422, nothing is stored, and the problems say why.
      parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/json"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/width"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Request"}}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "422": {$ref: "#/components/responses/Outcome"}
        default: {$ref: "#/components/responses/Refusal"}
  /orders/{id}:
    delete:
      operationId: liftOrder
      summary: Take an order back. That needs the right to give it.
      parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
      - {name: reason, in: query, description: For the journal., schema: {type: string}}
      - {name: dryRun, in: query, description: Only tell what would change., schema: {type: boolean}}
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/json"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/width"
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "404": {$ref: "#/components/responses/Outcome"}
        "422": {$ref: "#/components/responses/Outcome"}
        default: {$ref: "#/components/responses/Refusal"}
  /upgrades/status:
    get:
      operationId: status
      summary: Read the fleet afresh, and answer as `drover upgrades status` does.
      parameters:
      - {name: sector, in: query, description: Only these sectors., schema: {type: array, items: {type: string}}}
      - {name: status, in: query, description: Only these statuses., schema: {type: array, items: {type: string}}}
      - {name: all, in: query, description: Also the clusters that are not covered., schema: {type: boolean}}
      - $ref: "#/components/parameters/env"
      - $ref: "#/components/parameters/orgId"
      - $ref: "#/components/parameters/excludeOrgId"
      - $ref: "#/components/parameters/rollout"
      - $ref: "#/components/parameters/at"
      - $ref: "#/components/parameters/json"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/width"
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        default: {$ref: "#/components/responses/Refusal"}
  /upgrades/explain:
    get:
      operationId: explain
      summary: Read the fleet afresh, and answer as `drover upgrades explain` does.
      parameters:
      - {name: cluster, in: query, description: A name or an id., schema: {type: string}}
      - $ref: "#/components/parameters/env"
      - $ref: "#/components/parameters/orgId"
      - $ref: "#/components/parameters/excludeOrgId"
      - $ref: "#/components/parameters/rollout"
      - $ref: "#/components/parameters/at"
      - $ref: "#/components/parameters/json"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/width"
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        default: {$ref: "#/components/responses/Refusal"}
  /upgrades/forecast:
    get:
      operationId: forecast
      summary: Read the fleet afresh, and answer as `drover upgrades forecast` does.
      parameters:
      - {name: to, in: query, description: The version to reach., schema: {type: string}}
      - {name: horizon, in: query, description: How far to look., schema: {type: string}}
      - {name: interval, in: query, description: The time between passes., schema: {type: string}}
      - {name: upgradeDuration, in: query, description: How long every upgrade takes., schema: {type: string}}
      - {name: assumeRelease, in: query, description: VERSION or VERSION@TIME., schema: {type: array, items: {type: string}}}
      - $ref: "#/components/parameters/env"
      - $ref: "#/components/parameters/orgId"
      - $ref: "#/components/parameters/excludeOrgId"
      - $ref: "#/components/parameters/rollout"
      - $ref: "#/components/parameters/at"
      - $ref: "#/components/parameters/json"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/width"
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        default: {$ref: "#/components/responses/Refusal"}
  /upgrades/history:
    get:
      operationId: history
      summary: Answer as `drover upgrades history` does.
      parameters:
      - {name: org, in: query, description: Only these., schema: {type: array, items: {type: string}}}
      - {name: sector, in: query, description: Only these., schema: {type: array, items: {type: string}}}
      - {name: cluster, in: query, description: Only these., schema: {type: array, items: {type: string}}}
      - {name: version, in: query, description: Only these., schema: {type: array, items: {type: string}}}
      - {name: actor, in: query, description: Only these., schema: {type: array, items: {type: string}}}
      - {name: kind, in: query, description: Only these., schema: {type: array, items: {type: string}}}
      - {name: since, in: query, description: From this time on., schema: {type: string, format: date-time}}
      - {name: until, in: query, description: Up to this time., schema: {type: string, format: date-time}}
      - {name: limit, in: query, description: Only the latest so many., schema: {type: integer}}
      - {name: csv, in: query, description: Print CSV in place of text., schema: {type: boolean}}
      - $ref: "#/components/parameters/json"
      - $ref: "#/components/parameters/color"
      - $ref: "#/components/parameters/width"
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        default: {$ref: "#/components/responses/Refusal"}
  /me:
    get:
      operationId: me
      summary: Say who is asking, and what they may do. The name is empty for access that only reads.
      responses:
        "200":
          description: The person.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Person"}}
        default: {$ref: "#/components/responses/Refusal"}
  /openapi.yml:
    get:
      operationId: describe
      summary: Return this file.
      responses:
        "200": {description: This file., content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: A token of the users file or an OIDC ID token. The dashboard's token only reads.}
  parameters:
    key: {name: Idempotency-Key, in: header, description: Any text. The same request under the same key acts once., schema: {type: string}}
    json: {name: json, in: query, description: Print JSON in place of text. Only for a printed answer., schema: {type: boolean}}
    color: {name: color, in: query, description: Print in colour. Only for a printed answer., schema: {type: boolean}}
    width: {name: width, in: query, description: The columns to print in. Only for a printed answer., schema: {type: integer}}
    env: {name: env, in: query, description: Only this OCM environment., schema: {type: string}}
    orgId: {name: orgId, in: query, description: Only these organizations or fleets., schema: {type: array, items: {type: string}}}
    excludeOrgId: {name: excludeOrgId, in: query, description: Not these., schema: {type: array, items: {type: string}}}
    rollout: {name: rollout, in: query, description: Only these kinds of rollout., schema: {type: array, items: {type: string}}}
    at: {name: at, in: query, description: Decide as of this time., schema: {type: string, format: date-time}}
  responses:
    Answer:
      description: What the command prints with -o json.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Answer"}}
        application/vnd.drover.printed+json: {schema: {$ref: "#/components/schemas/Printed"}}
    Orders:
      description: The orders.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Orders"}}
        application/vnd.drover.printed+json: {schema: {$ref: "#/components/schemas/Printed"}}
    Outcome:
      description: What came of it.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Outcome"}}
        application/vnd.drover.printed+json: {schema: {$ref: "#/components/schemas/Printed"}}
    Refusal:
      description: >-
        Nothing was done. 400 is a mistake in the request, 401 a token that is missing, wrong or expired, and 403 a missing right.
        409 is an order for a dry run of the service, 413 a body over 64 KiB, 429 too many requests, and 502 or 503 an outage.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Refusal"}}
  schemas:
    Refusal:
      type: object
      required: [error]
      properties: {error: {type: string}}
    Printed:
      type: object
      required: [output, problems]
      properties:
        output: {type: string, description: What the command prints on stdout.}
        problems: {$ref: "#/components/schemas/Problems"}
    Problems:
      type: array
      items:
        type: object
        required: [message]
        properties: {file: {type: string}, line: {type: integer}, subject: {type: string}, message: {type: string}, warning: {type: boolean}}
    Answer:
      type: object
      required: [problems]
      properties: {problems: {$ref: "#/components/schemas/Problems"}}
    Names: {type: array, items: {type: string}}
    Selector:
      type: object
      description: All lists that are given must match. With none, it is the whole fleet.
      additionalProperties: false
      properties:
        orgs: {$ref: "#/components/schemas/Names"}
        sectors: {$ref: "#/components/schemas/Names"}
        workloads: {$ref: "#/components/schemas/Names"}
        clusters: {$ref: "#/components/schemas/Names"}
        environments: {$ref: "#/components/schemas/Names"}
        saasFiles: {$ref: "#/components/schemas/Names"}
    Kind: {enum: [freeze, halt, resume, expedite, approve, skip, accept]}
    Request:
      type: object
      required: [kind]
      additionalProperties: false
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        match: {$ref: "#/components/schemas/Selector"}
        version: {type: string, description: For a halt or resume or expedite or approval. That of an approval may be a minor.}
        addon: {type: string, description: The add-on whose version that is.}
        until: {type: string, format: date-time, description: An expedite and a skip need it.}
        soakSeconds: {type: integer, description: The soak that an expedited version still needs.}
        now: {type: boolean}
        throughFreezes: {type: boolean}
        minorOnly: {type: boolean}
        covers: {$ref: "#/components/schemas/Names"}
        by: {type: string, description: It is ignored.}
        reason: {type: string, maxLength: 4096, description: All orders but a resume need it.}
        dryRun: {type: boolean, description: Store nothing and tell what would change.}
    Order:
      type: object
      required: [id, kind, match, by, at]
      properties:
        id: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        match: {$ref: "#/components/schemas/Selector"}
        version: {type: string}
        addon: {type: string}
        minor: {type: string}
        now: {type: boolean}
        throughFreezes: {type: boolean}
        soakSeconds: {type: integer}
        minorOnly: {type: boolean}
        covers: {$ref: "#/components/schemas/Names"}
        accepted: {$ref: "#/components/schemas/Names"}
        by: {type: string}
        verified: {type: boolean, description: The service has checked that name.}
        reason: {type: string}
        at: {type: string, format: date-time}
        until: {type: string, format: date-time}
    Orders:
      type: object
      required: [orders, problems]
      properties:
        orders:
          type: array
          items:
            $ref: "#/components/schemas/Order"
            properties: {expired: {type: boolean}, endedBy: {type: string}}
        problems: {$ref: "#/components/schemas/Problems"}
    Outcome:
      type: object
      required: [order, actions, problems]
      properties:
        order: {oneOf: [{$ref: "#/components/schemas/Order"}, {type: "null"}]}
        actions: {type: array, items: {type: object}, description: The bookings that were withdrawn.}
        dryRun: {type: boolean}
        changes: {type: array, items: {type: object}, description: What a dry run would change.}
        targets: {type: integer}
        outlook: {type: object, description: When the fleet will be done in the fast lane.}
        problems: {$ref: "#/components/schemas/Problems"}
    Person:
      type: object
      required: [name, grants]
      properties:
        name: {type: string}
        grants:
          type: array
          items:
            type: object
            properties:
              roles: {type: array, items: {enum: [reader, operator, approver]}}
              match: {$ref: "#/components/schemas/Selector"}
