- name: a large order is held only with a manager's yes
  stubs: [{ step: erp, reply: { body: { status: ON_HOLD } } }]
  script:
    - invoke: { action: PurchaseOrder.hold, key: PO-003, payload: { reason: Audit }, as: { sub: bo, roles: [buyer] } }
      expect: { status: waiting }
    - answer: { answer: approve }
      expect: { refused: forbidden }
    - answer: { answer: approve, as: { sub: max, roles: [purchasing_manager] } }
      expect: { status: succeeded, graph: { "order:PO-003": { status: ON_HOLD } } }

- name: a notice whose reply is lost isn't sent again
  stubs: [{ step: crm, reply: drop }]
  script:
    - invoke: { action: Customer.notify, key: CUS-1, payload: { message: Sorry }, as: { roles: [account_manager] } }
    - advance: 1h
      expect: { status: needs_attention, calls: [crm] }
    - answer: { answer: happened, response: { id: N-1 }, as: { sub: olu, roles: [admin] } }
      expect: { status: succeeded, calls: [crm] }
