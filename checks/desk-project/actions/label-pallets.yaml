# Defaults, and a call that is easy to show only in part.
class_name: Shipment
action_name: label
key_property: shipment_no
description: Print labels for its pallets.
parameters:
  copies: { type: integer, default: 2 }
  due: { type: datetime, default: "2030-02-03T04:05:06Z" }
  earlier: { type: string, default: the old labels }
steps:
  - name: print
    system: dock
    method: POST
    path: /labels
    arg_mapping: { body.no: $this.shipment_no, body.copies: $params.copies, body.due: $params.due }
approval: true
policy: [{ roles: [labeller] }]
writeback: { priority: URGENT }
