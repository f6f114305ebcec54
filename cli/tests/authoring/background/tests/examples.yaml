- name: the workspace is the default subject, and a creation needs none
  stubs:
    - { method: GET, path: /tasks, reply: { body: [{ title: One }, { title: Two }] } }
    - { method: POST, path: /tasks, reply: [429, 429, 429, { body: { title: Three } }] }
  script:
    - invoke: { action: ListTasks, as: &staff { sub: ana, roles: [staff] } }
      expect: { results: [{ title: One }, { title: Two }], targets: [{ subject: "urn:ontact:Workspace" }] }
    - invoke: { action: CreateTask, payload: { title: Three }, as: *staff }
      expect: { status: succeeded, results: [{ title: Three }] }

- name: a model's class chooses its provider
  model: [{ text: Hello }]
  script:
    - invoke:
        { action: "rars-ai:ChatComplete", subject: "claude:Sonnet", payload: { messages: { role: user, text: Hi } }, as: *staff }
      expect: { results: [{ "@type": "urn:ontact:claude:TextCompletion", text: [Hello] }] }

- name: electrical work has its own approval
  data: ex:plain a wo:WorkOrder . ex:wired a electrical:ElectricalWorkOrder .
  stubs: { system: backend, reply: { body: { status: APPROVED } } }
  script:
    - invoke: { action: "wo:ApproveWorkOrder", subject: "ex:plain", as: *staff }
    - invoke: { action: "wo:ApproveWorkOrder", subject: "ex:wired", as: *staff }
      expect: { calls: [{ path: /approvals }, { path: /permits }], graph: { "ex:wired": { status: APPROVED } } }

- name: a service, an agent, a person and a service
  stubs:
    - { path: /orders/123, reply: { body: { workOrderId: "123", status: OPEN } } }
    - { path: /dispatches, reply: { body: { dispatchRef: D-1 } } }
  model: [{ finish: { priority: HIGH } }]
  script:
    - invoke: { action: ExecuteWorkOrder, as: *staff }
      expect: { status: waiting, tasks: [{ kind: question, label: "Go ahead?" }] }
    - answer: { answer: Do }
      expect:
        results: [{ status: OPEN, priority: HIGH, approvedBy: ana, dispatchRef: D-1 }]
        calls: [{ path: /orders/123 }, { body: { priority: HIGH, by: ana } }]

- name: searches that differ in case and spaces share six hours of cache
  stubs: { path: /tasks, reply: { body: [] } }
  script:
    - invoke: &search { action: Search, payload: { query: work order }, as: *staff }
    - advance: 5h 59m
    - invoke: { <<: *search, payload: { query: "Work \t Order" } }
      expect: { cached: true }
    - invoke: { <<: *search, payload: { query: workorder } }
      expect: { cached: false }
    - advance: 2m
    - { invoke: *search, expect: { cached: false } }

- name: a triage is held to its shape, and a summary is text
  data: ex:task a tasks:Task ; tasks:title "Leak" ; tasks:status "NEW" ; tasks:priority tasks:Low . ex:bo a common:Employee .
  model:
    - finish: { priority: "tasks:Whenever" }
    - finish: { priority: "tasks:High", suggestedAssignee: "ex:task" }
    - finish: { priority: "tasks:High", suggestedAssignee: "ex:bo" }
    - finish: { value: It leaks. }
  script:
    - invoke: { action: TriageTask, subject: "ex:task", as: *staff }
      expect: { results: [{ priority: "https://example.org/spec/tasks#High", suggestedAssignee: "https://example.org/bo" }] }
    - invoke: { action: SummarizeTask, subject: "ex:task", as: *staff }
      expect: { results: [It leaks.] }

- name: an approval offers its choices
  data: ex:order a wo:WorkOrder .
  script:
    - invoke: { action: RequestApproval, subject: "ex:order", payload: { label: Which?, choices: [A, B] }, as: *staff }
      expect: { tasks: [{ label: Which?, choices: [A, B] }] }
    - answer: { answer: B }
      expect: { results: [{ answer: [B], approvedBy: ana }] }

- name: a shipment is expedited and put back, unless it has been delivered
  data: |
    ex:late a scm:Shipment ; scm:shipment_no "S-3" ; scm:ref_po_no "P-2" ; scm:ship_status "IN_TRANSIT" ; scm:priority "NORMAL" .
    ex:here a scm:Shipment ; scm:shipment_no "S-1" ; scm:ship_status "DELIVERED" .
  stubs: { step: erp, reply: { status: 201, body: { id: R-7 } } }
  script:
    - plan: { action: Shipment.expediteShipment, keys: [S-1, S-3], payload: { reason: Late }, as: { sub: ana, roles: [scm_operator] } }
      expect: { allowed: 1, denied: 1 }
    - execute:
      expect: { status: succeeded, graph: { "ex:late": { priority: URGENT } } }
    - cancel: { reason: Found }
      expect:
        graph: { "ex:late": { priority: NORMAL } }
        calls:
          - { path: /shipments/S-3/priority, body: { priority: URGENT, reason: Late, requestedBy: ana } }
          - { path: /requests, body: { poId: P-2, reason: Late } }
          - { path: /requests/R-7/withdraw, body: { reason: Found } }
          - { path: /shipments/S-3/priority, body: { priority: NORMAL, reason: Found } }
