# What people say, and the plan that does it. `ontact golden check` makes each plan over data/.
- command: "Expedite every incoming shipment delayed by over 3 days (reason: the line may stop)"
  action: Shipment.expedite
  filter: [{ property: delay_days, op: ">", value: 3 }]
  payload: { reason: the line may stop }
  as: { roles: [scm_operator] }
  expect: { allowed: 2, denied: 1, needs_approval: true }

- command: "Put Lakeside Castings' open purchase orders on hold (reason: renegotiating prices)"
  action: PurchaseOrder.hold
  filter:
    - { property: supplier.name, op: "=", value: Lakeside Castings }
    - { property: status, op: "=", value: OPEN }
  payload: { reason: renegotiating prices }
  as: { roles: [buyer] }
  expect: { allowed: 2, denied: 0, needs_approval: true }

- command: Tell customers about the delay if their goods are on a late purchase order
  action: Customer.notify
  select: |
    SELECT ?target WHERE {
      ?target scm:waits_for ?order .
      ?shipment scm:order ?order ; scm:ship_status "IN_TRANSIT" ; scm:delay_days ?days .
      FILTER (?days > 3)
    }
  payload: { message: Your order is delayed. }
  as: { roles: [account_manager] }
  expect: { allowed: 1, denied: 1, needs_approval: false }
