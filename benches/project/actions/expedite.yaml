# The peers' saga: a PUT and then a POST, each with its compensation.
class_name: Shipment
action_name: expedite
key_property: shipment_no
parameters:
  reason: { type: string }
steps:
  - name: priority
    system: stub
    method: PUT
    path: /shipments/{no}/priority
    arg_mapping: { path.no: $this.shipment_no, body.priority: URGENT }
    compensation:
      system: stub
      method: PUT
      path: /shipments/{no}/priority
      arg_mapping: { path.no: $this.shipment_no, body.priority: $before.priority }
  - name: request
    system: stub
    method: POST
    path: /expedite-requests
    arg_mapping: { body.shipment_no: $this.shipment_no, body.reason: $params.reason }
    compensation:
      system: stub
      method: DELETE
      path: /expedite-requests
      arg_mapping: { body.id: $steps.request.response.id, body.reason: $cancel.reason }
policy:
  - roles: [operator]
    when: target.status != 'DELIVERED'
max_targets: 100000
writeback_property: priority
