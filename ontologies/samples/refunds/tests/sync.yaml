name: charges are synced page by page, and one that is deleted goes only after a whole listing
stubs:
  - action: Charge.sync
    reply:
      - &first { body: { data: [{ id: ch_7, amount: 10, refunded: 0 }], has_more: true, next: ch_7 } }
      - body: { data: [{ id: ch_8, amount: 20, refunded: 5 }], has_more: false }
      - *first
      - 400
      - body: { data: [{ id: ch_7, amount: 10, refunded: 0 }], has_more: false }
script:
  - invoke: &sync { action: Charge.sync, as: { roles: [sync] } }
    expect:
      status: succeeded
      calls: [list, { query: { after: ch_7 } }]
      graph: { "charge:ch_8": { refunded: 5 } }
  - invoke: *sync
    expect: { status: failed, graph: { "charge:ch_8": { refunded: 5 } } }
  - invoke: *sync
    expect: { status: succeeded, graph: { "charge:ch_7": { amount: 10 }, "charge:ch_8": null } }
