# The JSON of requests and answers. An answer may gain fields, so only requests are closed.
Id: { type: string, pattern: "^[0-9a-f]{1,64}$" }
Status:
  enum: [pending, running, compensating, waiting, needs_attention, succeeded, partial, failed, cancelled, skipped]
Names: { type: array, items: { type: string } }
Next: { type: [string, "null"], description: "The cursor of the next page. A page may be short, and still have one" }
Problem:
  type: object
  required: [title, status, code, detail]
  properties:
    title: { type: string }
    status: { type: integer }
    code:
      enum: [malformed, unauthenticated, forbidden, not_found, conflict, expired, too_large, invalid_payload, too_many_targets, ambiguous_dispatch, unavailable]
    detail: { type: string }
    violations: { $ref: "#/components/schemas/Violations" }
Violations:
  type: array
  items: { type: object, required: [path, message], properties: { path: { type: string }, message: { type: string } } }
Me:
  type: object
  required: [sub, name, roles, kind, project, has_model, may]
  properties:
    sub: { type: string }
    name: { type: string }
    roles: { $ref: "#/components/schemas/Names" }
    kind: { enum: [person, service, agent] }
    project: { type: string }
    has_model: { type: boolean }
    may: { type: object, required: [read_graph, operate, ask, author], additionalProperties: { type: boolean } }

Action:
  type: object
  required: [name, kind, label, description, subject, handler, approval]
  properties:
    name: { type: string }
    iri: { type: string }
    kind: { enum: [query, mutation] }
    label: { type: [string, "null"] }
    description: { type: [string, "null"] }
    subject: { type: [string, "null"] }
    subject_required: { type: boolean }
    key: { type: [string, "null"] }
    payload_schema: { type: object }
    result_schema: { type: [object, "null"] }
    handler: { enum: [saga, service, script, human, agent, null] }
    steps: { type: array, items: { $ref: "#/components/schemas/Step" } }
    approval: { type: boolean }
    max_targets: { type: integer }
    overloads: { type: [string, "null"], description: The action that this one overloads }
    family: { type: array, items: { $ref: "#/components/schemas/Action" }, description: "Its root, and the root's other overloads" }
    policy: { type: array, items: { $ref: "#/components/schemas/Policy" }, description: "Its own, and then that of each action that it overloads" }
    work: { type: object, description: "A script's `calls`, a question's `assignees`, or an agent's `model`" }
    target_fields: { type: [object, "null"], description: The JSON Schema of each path that a filter can name }
Step:
  type: object
  required: [name]
  properties:
    name: { type: string }
    system: { type: [string, "null"] }
    operation_id: { type: [string, "null"] }
    method: { type: [string, "null"] }
    path: { type: [string, "null"] }
    compensation: { type: [object, "null"] }
    pivot: { type: boolean }
    optional: { type: boolean }
    when: { type: [string, "null"] }
    paged: { type: boolean }
    await: { type: object, required: [event, timeout_seconds], description: In place of a call }
Policy:
  type: object
  required: [action, rules, approval, approvers]
  properties:
    action: { type: string }
    rules:
      description: Those that name one of the caller's roles, or all for an operator
      type: array
      items: { type: object, required: [roles, when], properties: { roles: { $ref: "#/components/schemas/Names" }, when: { type: [string, "null"] } } }
    approval: { type: [boolean, string] }
    approvers: { $ref: "#/components/schemas/Names" }
Invocation:
  type: object
  additionalProperties: false
  properties:
    subject: { type: string, description: An IRI or a CURIE }
    key: { type: [string, number, boolean], description: Or the subject's key }
    payload: { type: object }
Validation:
  type: object
  required: [conforms, violations, allowed, reason, needs_approval, handler]
  properties:
    conforms: { type: boolean }
    violations: { $ref: "#/components/schemas/Violations" }
    allowed: { type: boolean }
    reason: { type: string }
    needs_approval: { type: boolean }
    handler: { type: string }

PlanRequest:
  type: object
  description: At most one of `subjects`, `keys`, `filter` and `select`
  additionalProperties: false
  properties:
    subjects: { $ref: "#/components/schemas/Names" }
    keys: { type: array, items: { type: [string, number, boolean] } }
    filter: { type: array, maxItems: 32, items: { $ref: "#/components/schemas/Condition" } }
    select: { type: string, description: "A SPARQL SELECT of ?target, for read_graph roles" }
    payload: { type: object }
Condition:
  type: object
  required: [property, op]
  additionalProperties: false
  properties:
    property: { type: string, description: "A field, or a path such as supplier.name" }
    op: { enum: ["=", "!=", ">", ">=", "<", "<=", in, contains, starts_with, is_null, not_null] }
    value: {}
Plan:
  type: object
  required: [id, action, requested_by, payload, ready, expires_at, needs_approval, allowed, denied, run, targets]
  properties:
    id: { $ref: "#/components/schemas/Id" }
    action: { type: string }
    requested_by: { type: string }
    payload: { type: object }
    ready: { type: boolean }
    expires_at: { type: [string, "null"], format: date-time }
    needs_approval: { type: boolean }
    irreversible: { type: boolean, description: Some target may come to a pivot }
    allowed: { type: integer }
    denied: { type: integer }
    run: { type: [string, "null"] }
    targets: { type: array, items: { $ref: "#/components/schemas/PlanTarget" } }
PlanTarget:
  type: object
  required: [subject, key, allowed, reason, calls]
  properties:
    subject: { type: [string, "null"] }
    key: {}
    allowed: { type: boolean }
    reason: { type: string }
    calls: { type: array, items: { $ref: "#/components/schemas/Call" } }
    changes: { $ref: "#/components/schemas/Writes" }
Writes:
  type: array
  items:
    type: object
    required: [property, after]
    properties:
      property: { type: string }
      before: { description: Only for read_graph roles }
      after: { description: Null where only a system's response can tell }
Call:
  type: object
  required: [step]
  properties:
    step: { type: string }
    system: { type: string }
    method: { type: string }
    path: { type: string }
    headers: { type: object }
    body: {}
    pivot: { type: boolean }
    optional: { type: boolean }
    when: { type: string, description: A condition that only the run can decide }

Run:
  type: object
  required: [action, status, cached, healed, results, error, tasks, targets]
  properties:
    id: { $ref: "#/components/schemas/Id", description: A cache hit has none }
    action: { type: string }
    status: { $ref: "#/components/schemas/Status" }
    cached: { type: boolean }
    healed: { type: boolean }
    results: { type: array }
    error:
      type: [object, "null"]
      required: [code, message]
      properties: { code: { type: string }, message: { type: string }, diagnosis: { type: string } }
    tasks: { type: array, items: { $ref: "#/components/schemas/Task" } }
    targets: { type: array, items: { $ref: "#/components/schemas/RunTarget" } }
    counts: { type: object, propertyNames: { $ref: "#/components/schemas/Status" }, additionalProperties: { type: integer } }
    cancellable: { type: boolean }
    requested_by: { type: string }
    payload: { type: object }
    plan: { $ref: "#/components/schemas/Id" }
    patches: { type: object }
    conversation: { $ref: "#/components/schemas/Id" }
    started_at: { type: string, format: date-time }
    ended_at: { type: [string, "null"], format: date-time }
RunTarget:
  type: object
  required: [subject, key, status, reason]
  properties:
    subject: { type: [string, "null"] }
    key: {}
    status: { $ref: "#/components/schemas/Status" }
    reason: { type: [string, "null"] }
    results: { type: array }
    listing: { type: object, required: [pages, records, removed] }
Event:
  type: object
  required: [at, kind, by, subject, step, detail, depth, setback, tokens]
  properties:
    at: { type: string, format: date-time }
    kind: { type: string }
    by: { type: string }
    subject: { type: [string, "null"] }
    step: { type: [string, "null"] }
    detail: { type: string }
    depth: { type: integer, description: How many invocations stood above the one in which it happened }
    setback: { enum: [retry, failed, unknown, null], description: Of an attempt that didn't succeed }
    tokens: { type: [object, "null"] }
Cancel:
  type: object
  additionalProperties: false
  properties: { reason: { type: string } }

Task:
  type: object
  description: Within a run, a task has only its required fields
  required: [id, kind, label, choices]
  properties:
    id: { $ref: "#/components/schemas/Id" }
    kind: { enum: [question, approval, escalation, attention] }
    purpose: { enum: [proceed, cancel, question, doubt, stuck, halted] }
    label: { type: string }
    description: { type: [string, "null"] }
    choices: { $ref: "#/components/schemas/Names" }
    allow_multiple: { type: boolean }
    fields: { type: [object, "null"], description: The JSON Schema of a question's other fields }
    open: { type: boolean }
    may_answer: { type: boolean }
    why_not: { type: [string, "null"] }
    run: { $ref: "#/components/schemas/Id" }
    may_see_run: { type: boolean }
    plan: { type: [string, "null"] }
    action: { type: string }
    requested_by: { type: string }
    subject: { type: [string, "null"] }
    key: { description: "The subject's key, if the subject is one of the run's targets" }
    payload: { type: object }
    calls: { type: array, items: { $ref: "#/components/schemas/Call" } }
    targets: { type: array, items: { $ref: "#/components/schemas/PlanTarget" } }
    changes: { $ref: "#/components/schemas/Writes" }
    irreversible: { type: boolean, description: A yes may lead to a pivot }
    target_count: { type: integer }
    opened_at: { type: string, format: date-time }
    expires_at: { type: [string, "null"], format: date-time }
    answer:
      type: [object, "null"]
      properties: { by: { type: [string, "null"] }, at: { type: string, format: date-time }, answer: {}, reason: { type: [string, "null"] } }
Reply:
  type: object
  description: Either `answer`, or `decline`
  additionalProperties: false
  properties:
    answer: { type: [string, array], items: { type: string } }
    decline: { type: boolean }
    reason: { type: string }
    fields: { type: object, description: A question's other fields }
    response: { description: What the system answered to a call that was in doubt }

Class:
  type: object
  required: [name, description, key, fields]
  properties: { name: { type: string }, description: { type: [string, "null"] }, key: { $ref: "#/components/schemas/Names" }, fields: { $ref: "#/components/schemas/Names" } }
Values:
  type: array
  items: { type: [string, number, boolean, object], required: ["@id", label] }
EntityRow:
  type: object
  required: ["@id", label, values]
  properties: { "@id": { type: string }, label: { type: string }, values: { type: object, additionalProperties: { $ref: "#/components/schemas/Values" } } }
Entity:
  type: object
  required: ["@id", label, classes, properties, actions, more_actions]
  properties:
    "@id": { type: string }
    label: { type: string }
    classes: { $ref: "#/components/schemas/Names" }
    properties:
      type: array
      items:
        type: object
        required: [name, iri, count, values, history]
        properties:
          name: { type: string }
          iri: { type: string }
          count: { type: integer }
          values: { $ref: "#/components/schemas/Values" }
          history: { type: array, items: { $ref: "#/components/schemas/Change" } }
    actions:
      type: array
      items:
        type: object
        required: [action, allowed, reason]
        properties:
          action: { $ref: "#/components/schemas/Action" }
          allowed: { type: [boolean, "null"], description: Null when the verdict rests on the payload }
          reason: { type: [string, "null"] }
    more_actions: { type: boolean }
Change:
  type: object
  required: [at, before, after, action, run, undo, by, approved_by, decided_by]
  properties:
    at: { type: string, format: date-time }
    before: { $ref: "#/components/schemas/Values" }
    after: { $ref: "#/components/schemas/Values" }
    action: { type: [string, "null"], description: Null for a load }
    run: { type: [string, "null"] }
    undo: { type: boolean }
    by: { type: [string, "null"] }
    agent: { type: [string, "null"] }
    reason: { type: [string, "null"] }
    approved_by: { $ref: "#/components/schemas/Names" }
    decided_by: { $ref: "#/components/schemas/Names" }
Loaded:
  type: object
  required: [triples, activity]
  properties: { triples: { type: integer }, activity: { type: string } }

CloudEvent:
  type: object
  required: [specversion, type, source, id]
  properties: { specversion: { const: "1.0" }, type: { type: string }, source: { type: string }, id: { type: string }, data: {} }
Webhook: { type: object }
Started:
  type: object
  required: [runs]
  properties: { runs: { type: array, items: { $ref: "#/components/schemas/Id" } } }
Message:
  type: object
  required: [message]
  additionalProperties: false
  properties: { message: { type: string, minLength: 1 }, conversation: { $ref: "#/components/schemas/Id" } }
JsonRpc:
  type: object
  required: [jsonrpc]
  properties: { jsonrpc: { const: "2.0" }, id: {}, method: { type: string }, params: { type: object }, result: {}, error: { type: object } }

GoldenCommands:
  type: object
  required: [commands, systems]
  properties:
    commands: { type: array, items: { type: object, required: [command, action, as] } }
    systems: { $ref: "#/components/schemas/Names" }
GoldenCheck:
  type: object
  required: [commands]
  properties:
    commands: { type: array, items: { type: object, required: [command, line, error, dry_run] } }
GoldenRequest:
  type: object
  required: [command]
  additionalProperties: false
  properties: { command: { type: string }, systems: { $ref: "#/components/schemas/Names" } }
GoldenBuild:
  type: object
  required: [build]
  properties:
    build:
      type: [object, "null"]
      required: [command, by, running, progress, report, error]
      properties:
        running: { type: boolean }
        progress: { $ref: "#/components/schemas/Names" }
        report: { type: [object, "null"], required: [file, steps_without_undo, dry_run] }
        error: { type: [string, "null"] }

Health: { type: object, required: [status, snapshot], properties: { status: { const: ok }, snapshot: { type: string } } }
Document: { type: object, required: [openapi, paths] }
Resource: { type: object, required: [resource], properties: { resource: { type: string }, authorization_servers: { $ref: "#/components/schemas/Names" } } }
SignIn: { type: object, required: [authorization_url], properties: { authorization_url: { type: [string, "null"] } } }
Grant:
  type: object
  required: [code, code_verifier, redirect_uri]
  additionalProperties: false
  properties: { code: { type: string }, code_verifier: { type: string }, redirect_uri: { type: string } }
Token: { type: object, required: [token], properties: { token: { type: string } } }

Actions:
  type: object
  required: [items, next]
  properties:
    items: { type: array, items: { $ref: "#/components/schemas/Action" } }
    next: { $ref: "#/components/schemas/Next" }
PlanTargets:
  type: object
  required: [items, next]
  properties:
    items: { type: array, items: { $ref: "#/components/schemas/PlanTarget" } }
    next: { $ref: "#/components/schemas/Next" }
Runs:
  type: object
  required: [items, next]
  properties:
    items: { type: array, items: { $ref: "#/components/schemas/Run" } }
    next: { $ref: "#/components/schemas/Next" }
RunTargets:
  type: object
  required: [items, next]
  properties:
    items: { type: array, items: { $ref: "#/components/schemas/RunTarget" } }
    next: { $ref: "#/components/schemas/Next" }
Events:
  type: object
  required: [items, next]
  properties:
    items: { type: array, items: { $ref: "#/components/schemas/Event" } }
    next: { $ref: "#/components/schemas/Next" }
Tasks:
  type: object
  required: [items, next]
  properties:
    items: { type: array, items: { $ref: "#/components/schemas/Task" } }
    next: { $ref: "#/components/schemas/Next" }
Classes:
  type: object
  required: [items, next]
  properties:
    items: { type: array, items: { $ref: "#/components/schemas/Class" } }
    next: { $ref: "#/components/schemas/Next" }
Entities:
  type: object
  required: [items, next]
  properties:
    items: { type: array, items: { $ref: "#/components/schemas/EntityRow" } }
    next: { $ref: "#/components/schemas/Next" }
