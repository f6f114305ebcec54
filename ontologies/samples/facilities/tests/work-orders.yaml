- name: a crew goes out after a manager's yes, days later
  stubs: &backend
    - action: GetWorkOrder
      reply: { body: { workOrderId: WO-101, title: the leaking roof of hall 2, status: OPEN } }
    - action: AssessRisk
      reply: { body: { priority: HIGH, rationale: Water is near the wiring. } }
    - action: wo:DispatchWorkOrder
      reply: { body: { ref: D-1, workOrderId: WO-101, workOrderStatus: DISPATCHED } }
  script:
    - invoke: &execute { action: ExecuteWorkOrder, key: WO-101, as: { sub: cy, roles: [coordinator] } }
      expect: { status: waiting, tasks: [{ choices: [Yes, No] }] }
    - advance: 3d
    - answer: { answer: Yes, as: { sub: max, roles: [facilities_manager] } }
      expect:
        status: succeeded
        results: [{ dispatchRef: D-1 }]
        calls: [call, call, { body: { priority: HIGH, approvedBy: max } }]
        graph: { "work-order:WO-101": { status: DISPATCHED } }

- name: no crew goes out when nobody answers for a week
  stubs: *backend
  script:
    - invoke: *execute
    - advance: 7d 1m
      expect: { status: failed, calls: [call, call] }
