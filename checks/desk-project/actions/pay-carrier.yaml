# Every kind of step that the console draws.
class_name: Shipment
action_name: pay_for
key_property: shipment_no
description: Pay the carrier, and wait until the money has arrived.
parameters:
  tell: { type: boolean, default: false, description: Whether to tell the dock }
steps:
  - { name: pay, system: dock, method: POST, path: /payments, pivot: true, arg_mapping: { body.no: $this.shipment_no } }
  - name: settle
    await: { event: payment.settled, match: { no: $this.shipment_no } }
  - { name: receipt, system: dock, method: PUT, path: /receipts, arg_mapping: { body.no: $this.shipment_no } }
  - { name: tell, system: dock, method: POST, path: /messages, when: params.tell, optional: true, arg_mapping: { body.text: Paid } }
approval: target.delay_days > 0
writeback: { delay_days: "${target.delay_days + 1}" }
