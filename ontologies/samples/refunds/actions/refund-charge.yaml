class_name: Charge
action_name: refund
key_property: id
description: Pays part or all of a charge back, and waits until the money has moved.
parameters:
  amount: { type: number, description: "In the charge's currency" }
  notify: { type: boolean, default: true, description: Whether to tell the team }

# The policy sees what has been refunded by now, even if someone used the payment API itself.
refresh: Charge.get
policy:
  - roles: [support, finance]
    when: params.amount > 0 && target.refunded + params.amount <= target.amount
approval: params.amount > 500
approvers: [finance]

steps:
  - name: pay
    system: pay
    operation_id: createRefund
    pivot: true
    redact: [card.holder]
    arg_mapping:
      body.charge: $this.id
      body.amount: $params.amount
      body.metadata.requested_by: $actor.sub
  - name: settle
    await:
      event: refund.settled
      match: { refund_id: $steps.pay.response.id }
      fail_when: event.status != 'ok'
      timeout: 6h
  - name: tell
    system: chat
    operation_id: postMessage
    when: params.notify
    optional: true
    arg_mapping:
      body.channel: refunds
      body.text: "Refunded ${params.amount} of ${target.id} to ${target.customer.name}"

writeback: { refunded: "${target.refunded + params.amount}" }
returns: { refund_id: $steps.pay.response.id }
