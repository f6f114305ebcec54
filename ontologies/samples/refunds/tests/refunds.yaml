- name: the refund is paid once though its reply is lost, and waits for its webhook
  stubs:
    - { action: Charge.get, reply: { body: { id: ch_1, amount: 100, refunded: 0 } } }
    - { step: pay, reply: [drop, { body: { id: re_1 } }] }
  script:
    - invoke: { action: Charge.refund, key: ch_1, payload: { amount: 20.10 }, as: { sub: ana, roles: [support] } }
    - advance: 1m
      expect: { status: running, calls: [read, pay, { step: pay, body: { amount: 20.10 } }] }
    - cancel:
      expect: { refused: conflict }
    - event: { type: refund.settled, data: { refund_id: re_1, status: ok } }
      expect:
        status: succeeded
        results: [{ refund_id: re_1 }]
        graph: { "charge:ch_1": { refunded: 20.10 } }

- name: a second person approves above 500, and a chat failure undoes nothing
  stubs:
    - { action: Charge.get, reply: { body: { id: ch_2, amount: 900, refunded: 0 } } }
    - { step: pay, reply: { body: { id: re_2 } } }
    - { step: tell, reply: { body: { ok: false } } }
  script:
    - invoke: { action: Charge.refund, key: ch_2, payload: { amount: 600 }, as: { sub: fay, roles: [finance] } }
      expect: { status: waiting, tasks: [approval] }
    - answer: { answer: approve }
      expect: { refused: forbidden }
    - answer: { answer: approve, as: { sub: max, roles: [finance] } }
    - event: { type: refund.settled, data: { refund_id: re_2, status: ok } }
      expect: { status: succeeded, graph: { "charge:ch_2": { refunded: 600 } } }

- name: two refunds that race can't exceed the charge
  stubs:
    - action: Charge.get
      reply: [{ body: { id: ch_1, amount: 100, refunded: 0 } }, { body: { id: ch_1, amount: 100, refunded: 70 } }]
    - { step: pay, reply: { body: { id: re_1 } } }
  script:
    - invoke: &refund { action: Charge.refund, key: ch_1, payload: { amount: 70 }, as: { roles: [support] } }
      run: first
    - invoke: *refund
      run: second
    - event: { type: refund.settled, data: { refund_id: re_1, status: ok } }
      run: first
      expect: { status: succeeded }
    - advance: 1m
      run: second
      expect: { status: failed, error: forbidden, calls: [read, pay, tell, read] }

- name: an operator is called when no webhook comes
  stubs: &polite
    - { action: Charge.get, reply: { body: { id: ch_1, amount: 100, refunded: 0 } } }
    - { step: pay, reply: { body: { id: re_1 } } }
    - { action: Charge.sync, reply: { body: { data: [{ id: ch_1, amount: 100, refunded: 95 }], has_more: false } } }
  script:
    - invoke: *refund
    - advance: 7h
      expect: { status: needs_attention, calls: [read, pay, { system: chat }] }

- name: what a sync reads while the refund waits is not overwritten
  stubs: *polite
  script:
    - { invoke: *refund, run: refund }
    - invoke: { action: Charge.sync, as: { roles: [sync] } }
    - event: { type: refund.settled, data: { refund_id: re_1, status: ok } }
      run: refund
      expect: { status: succeeded, graph: { "charge:ch_1": { refunded: 95 } } }

- name: a webhook that comes again weeks later settles no other refund
  stubs:
    - { action: Charge.get, reply: { body: { id: ch_1, amount: 100, refunded: 0 } } }
    - { step: pay, reply: { body: { id: re_1 } } }
  script:
    - invoke: *refund
    - event: &settled { id: evt_1, type: refund.settled, data: { refund_id: re_1, status: ok } }
    - advance: 40d
    - invoke: *refund
    - event: *settled
      expect: { status: running }

- name: nothing is paid when the refresh doesn't find the charge
  stubs: [{ action: Charge.get, reply: { body: [] } }]
  script:
    - invoke: *refund
      expect: { status: failed, error: refresh_failed, calls: [read] }
