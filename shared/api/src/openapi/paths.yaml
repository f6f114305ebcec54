# Every route. `openapi.rs` adds the schemas, and spells out this shorthand in each operation:
#   parameters  a bare name is one under `components`
#   body        the schema of a JSON request
#   answers     the schema of each status's JSON
#   refusals    the statuses of its problems, beside those that any request with a token can meet
openapi: 3.1.0
info:
  title: Ontact
  description: Runs the actions that an ontology declares. With a token, this document also has typed paths for each action that the token may use.
servers:
  - url: .
security:
  - bearer: []
paths:
  /v1/me:
    get:
      operationId: getMe
      summary: Who the token names, and what they may do
      answers: { "200": Me }
  /v1/actions:
    get:
      operationId: listActions
      summary: The actions that the caller may use
      parameters:
        - { name: q, in: query, schema: { type: string }, description: "Words that must all be in its name, label, description or class" }
        - { name: class, in: query, schema: { type: string }, description: A class whose instances it takes as subjects }
        - { name: built_in, in: query, schema: { type: boolean } }
        - { name: brief, in: query, schema: { type: boolean }, description: Leave out schemas and steps }
        - limit
        - cursor
      answers: { "200": Actions }
      refusals: [404]
  /v1/actions/{action}:
    get:
      operationId: getAction
      summary: An action, with its policy and overloads
      parameters: [action]
      answers: { "200": Action }
      refusals: [404, 422]
  /v1/actions/{action}/invoke:
    post:
      operationId: invoke
      summary: Run an action on one subject
      parameters: [action, Prefer, Idempotency-Key]
      body: Invocation
      answers: { "200": Run, "202": Run, "424": Run }
      refusals: [404, 409, 422]
  /v1/actions/{action}/validate:
    post:
      operationId: validate
      summary: Check a payload and the policy, and write nothing
      parameters: [action]
      body: Invocation
      answers: { "200": Validation }
      refusals: [404, 409, 422]
  /v1/actions/{action}/plan:
    post:
      operationId: plan
      summary: Preview an action over a set of targets
      parameters: [action, Prefer]
      body: PlanRequest
      answers: { "200": Plan, "202": Plan }
      refusals: [404, 409, 422]
  /v1/plans/{id}:
    get:
      operationId: getPlan
      summary: A plan, with its first 100 targets
      parameters: [id]
      answers: { "200": Plan, "202": Plan }
      refusals: [404, 409, 422]
  /v1/plans/{id}/targets:
    get:
      operationId: listPlanTargets
      summary: A plan's targets
      parameters:
        - id
        - { name: allowed, in: query, schema: { type: boolean } }
        - cursor
      answers: { "200": PlanTargets }
      refusals: [404, 409, 422]
  /v1/plans/{id}/execute:
    post:
      operationId: execute
      summary: Run a plan. Each time gives the same run
      parameters: [id, Prefer]
      answers: { "200": Run, "202": Run, "424": Run }
      refusals: [404, 409, 410, 422]
  /v1/runs:
    get:
      operationId: listRuns
      summary: The caller's runs, or everyone's for an operator, newest first
      parameters:
        - { name: status, in: query, schema: { $ref: "#/components/schemas/Status" } }
        - { name: action, in: query, schema: { type: string } }
        - { name: subject, in: query, schema: { type: string } }
        - { name: since, in: query, schema: { type: string, format: date-time } }
        - limit
        - cursor
      answers: { "200": Runs }
  /v1/runs/{id}:
    get:
      operationId: getRun
      summary: A run, with its first 100 targets
      parameters: [id]
      answers: { "200": Run }
      refusals: [404]
  /v1/runs/{id}/targets:
    get:
      operationId: listRunTargets
      summary: A run's targets
      parameters: [id, cursor]
      answers: { "200": RunTargets }
      refusals: [404]
  /v1/runs/{id}/events:
    get:
      operationId: listRunEvents
      summary: A run's timeline
      parameters: [id, cursor]
      answers: { "200": Events }
      refusals: [404]
  /v1/runs/{id}/cancel:
    post:
      operationId: cancel
      summary: Stop a run, and undo what it did
      parameters: [id, Prefer]
      body: Cancel
      answers: { "200": Run, "202": Run, "424": Run }
      refusals: [404, 409]
  /v1/tasks:
    get:
      operationId: listTasks
      summary: Tasks that are open to the caller's answer, oldest first
      parameters:
        - { name: run, in: query, schema: { $ref: "#/components/schemas/Id" } }
        - limit
        - cursor
      answers: { "200": Tasks }
  /v1/tasks/{id}:
    get:
      operationId: getTask
      summary: A task
      parameters: [id]
      answers: { "200": Task }
      refusals: [404]
  /v1/tasks/{id}/answer:
    post:
      operationId: answer
      summary: Answer a task, as a person
      parameters: [id, Prefer]
      body: Reply
      answers: { "200": Run, "202": Run, "424": Run }
      refusals: [404, 409, 410, 422]
  /v1/classes:
    get:
      operationId: listClasses
      summary: The project's classes, for read_graph roles
      parameters: [cursor]
      answers: { "200": Classes }
  /v1/entities:
    get:
      operationId: listEntities
      summary: A class's instances, for read_graph roles
      parameters:
        - { name: class, in: query, required: true, schema: { type: string } }
        - { name: q, in: query, schema: { type: string }, description: "Text that one of its values contains. A request looks through 500 instances, so an empty page may have a next" }
        - limit
        - cursor
      answers: { "200": Entities }
      refusals: [404]
  /v1/entity:
    get:
      operationId: getEntity
      summary: An entity's values, their history and its actions, for read_graph roles
      parameters:
        - { name: subject, in: query, required: true, schema: { type: string }, description: An IRI or a CURIE }
      answers: { "200": Entity }
      refusals: [404]
  /v1/sparql:
    get:
      operationId: query
      summary: A SPARQL query, for read_graph roles
      parameters:
        - { name: query, in: query, required: true, schema: { type: string }, example: "ASK { ?s ?p ?o }" }
      responses:
        "200": { $ref: "#/components/responses/Found" }
    post:
      operationId: postQuery
      summary: A SPARQL query, for read_graph roles
      requestBody:
        required: true
        content:
          application/sparql-query: { schema: { type: string } }
          application/x-www-form-urlencoded:
            schema: { type: object, required: [query], properties: { query: { type: string } } }
            example: { query: "CONSTRUCT WHERE { ?s ?p ?o } LIMIT 1" }
      responses:
        "200": { $ref: "#/components/responses/Found" }
  /v1/data:
    post:
      operationId: load
      summary: Load RDF into the graph, for write_graph roles
      requestBody:
        required: true
        content:
          text/turtle: { schema: { type: string }, example: "<urn:example:a> <urn:example:b> 1 ." }
          application/n-triples: { schema: { type: string } }
          application/rdf+xml: { schema: { type: string } }
          application/ld+json: { schema: { type: [object, array] } }
      answers: { "200": Loaded }
  /v1/events:
    post:
      operationId: sendEvent
      summary: A CloudEvent, for send_events roles. With ce-* headers, the body is its data
      parameters: [Prefer]
      body: CloudEvent
      answers: { "202": Started }
      refusals: [409, 422]
  /v1/ask:
    post:
      operationId: ask
      summary: A message to Ask & Act. The run has `conversation` too
      parameters: [Prefer, Idempotency-Key]
      body: Message
      answers: { "200": Run, "202": Run, "424": Run }
      refusals: [404, 409, 410, 422]
  /v1/golden:
    get:
      operationId: listGoldenCommands
      summary: The entries of golden.yaml, for author roles on the embedded host
      answers: { "200": GoldenCommands }
      refusals: [404, 409]
  /v1/golden/check:
    post:
      operationId: checkGoldenCommands
      summary: Dry-run each Golden Command
      answers: { "200": GoldenCheck }
      refusals: [404, 409]
  /v1/golden/build:
    get:
      operationId: getGoldenBuild
      summary: The latest build, with its progress and report
      answers: { "200": GoldenBuild }
      refusals: [404]
    post:
      operationId: startGoldenBuild
      summary: Have a model build an action, and write its file
      body: GoldenRequest
      answers: { "202": GoldenBuild }
      refusals: [404, 409]
  /hooks/{name}:
    post:
      operationId: receiveWebhook
      summary: An event from a system that signs its requests
      security: []
      parameters: [{ name: name, in: path, required: true, schema: { type: string, minLength: 1 } }]
      body: Webhook
      answers: { "200": Started }
      refusals: [400, 401, 404, 409, 413, 503]
  /mcp:
    post:
      operationId: mcp
      summary: MCP over Streamable HTTP, for an agent's token
      body: JsonRpc
      answers: { "200": JsonRpc }
      responses:
        "202": { description: A notification was received }
        "400":
          description: It is not a message of MCP
          content:
            application/json: { schema: { $ref: "#/components/schemas/JsonRpc" } }
            application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics, for operators
      responses:
        "200": { description: Done, content: { text/plain: { schema: { type: string } } } }
  /healthz:
    get:
      operationId: getHealth
      summary: The snapshot that is served
      security: []
      answers: { "200": Health }
  /openapi.json:
    get:
      operationId: getOpenApi
      summary: This document
      security: [{}, { bearer: [] }]
      answers: { "200": Document }
      refusals: [401, 503]
  /.well-known/oauth-protected-resource:
    get:
      operationId: getResource
      summary: Who issues tokens for /mcp (RFC 9728)
      security: []
      answers: { "200": Resource }
  /.well-known/oauth-protected-resource/mcp:
    get:
      operationId: getMcpResource
      summary: Who issues tokens for /mcp (RFC 9728)
      security: []
      answers: { "200": Resource }
  /auth/config:
    get:
      operationId: getSignIn
      summary: Where the console sends people to sign in
      security: []
      answers: { "200": SignIn }
      refusals: [503]
  /auth/token:
    post:
      operationId: redeemCode
      summary: Redeem an authorization code at the issuer, with its PKCE verifier
      security: []
      body: Grant
      answers: { "200": Token }
      refusals: [400, 401, 404, 413, 503]
  /:
    get:
      operationId: getConsole
      summary: The console. Its page names its other files, which are under /console
      security: []
      responses:
        "200": { description: Done, content: { text/html: { schema: { type: string } } } }
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, bearerFormat: JWT }
  parameters:
    action: { name: action, in: path, required: true, schema: { type: string, minLength: 1 }, description: "A CURIE, or a local name that is unique" }
    id: { name: id, in: path, required: true, schema: { $ref: "#/components/schemas/Id" } }
    cursor: { name: cursor, in: query, schema: { type: string }, description: The last page's `next` }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100, default: 100 } }
    Prefer: { name: Prefer, in: header, schema: { type: string }, description: "`wait=N` or `respond-async`. The longest wait is 25 s" }
    Idempotency-Key: { name: Idempotency-Key, in: header, schema: { type: string }, description: The same key from the same caller gives the same run }
  responses:
    Refusal:
      description: Refused. Nothing was sent to any system
      content:
        application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }
    Found:
      description: The answer, in the format that Accept asks for
      content:
        application/sparql-results+json: { schema: { type: object, required: [head] } }
        application/sparql-results+xml: {}
        text/csv: {}
        text/tab-separated-values: {}
        text/turtle: {}
        application/n-triples: {}
        application/n-quads: {}
        application/trig: {}
        text/n3: {}
        application/rdf+xml: {}
        application/ld+json: {}
