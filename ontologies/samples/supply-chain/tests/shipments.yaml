- name: late shipments are planned, approved, expedited and cancelled
  stubs:
    - { step: erp, action: Shipment.expedite, reply: [{ body: { id: X-1 } }, { body: { id: X-2 } }] }
  script:
    - plan:
        action: Shipment.expedite
        filter: [{ property: delay_days, op: ">", value: 3 }]
        payload: { reason: The line is waiting }
        as: { sub: ana, roles: [scm_operator] }
      expect: { allowed: 2, denied: 1, needs_approval: true }
    - execute:
      expect: { status: waiting, tasks: [approval], calls: [] }
    - answer: { answer: approve }
      expect:
        status: succeeded
        graph: { "shipment:SHP-02": { priority: URGENT }, "shipment:SHP-01": { priority: NORMAL } }
    - cancel: { reason: The line has moved }
      expect:
        status: cancelled
        graph: { "shipment:SHP-02": { priority: NORMAL }, "shipment:SHP-03": { priority: NORMAL } }

- name: the warehouse gets its old priority back when the ERP refuses
  stubs: [{ step: erp, reply: 409 }]
  script:
    - invoke: { action: Shipment.expedite, key: SHP-02, payload: { reason: Late }, as: { roles: [scm_operator] } }
    - answer: { answer: approve }
      expect:
        status: failed
        error: call_failed
        calls: [wms, erp, { step: undo wms, body: { priority: NORMAL } }]

- name: a shipment is looked up again once its answer is a minute old
  stubs:
    - action: GetShipment
      reply: { body: { no: SHP-05, status: DELIVERED, priority: NORMAL, delayDays: 2 } }
  script:
    - invoke: &lookup { action: GetShipment, payload: { shipment_no: SHP-05 }, as: { roles: [buyer] } }
      expect: { cached: false, graph: { "shipment:SHP-05": { ship_status: DELIVERED } } }
    - invoke: *lookup
      expect: { cached: true }
    - advance: 1m
    - invoke: *lookup
      expect: { cached: false, calls: [call, call] }
