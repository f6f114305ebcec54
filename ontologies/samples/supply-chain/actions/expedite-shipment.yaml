# A saga over two systems. If the ERP refuses, the WMS gets its old priority back.
class_name: Shipment
action_name: expedite
key_property: shipment_no
description: Make a shipment urgent in the warehouse, and ask its supplier to speed the order up.
parameters:
  reason: { type: string, description: What the supplier is told }
steps:
  - name: wms
    system: wms
    operation_id: setShipmentPriority
    arg_mapping:
      path.no: $this.shipment_no
      body.priority: URGENT
      body.requestedBy: $actor.sub
    compensation:
      operation_id: setShipmentPriority
      arg_mapping:
        path.no: $this.shipment_no
        body.priority: $before.priority # the value before the first step
  - name: erp
    system: erp
    operation_id: createExpediteRequest
    arg_mapping:
      body.poId: $this.order.po_no # follows the reference to the purchase order
      body.reason: $params.reason
    compensation:
      operation_id: withdrawExpediteRequest
      arg_mapping:
        path.id: $steps.erp.response.id
        body.reason: $cancel.reason
policy:
  - roles: [scm_operator]
    when: target.ship_status != 'DELIVERED'
approval: true
writeback_property: priority
