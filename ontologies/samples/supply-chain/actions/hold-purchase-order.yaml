# Holding a large order needs a second person's yes. With `approvers`, so does undoing any hold.
class_name: PurchaseOrder
action_name: hold
key_property: po_no
description: Put an open purchase order on hold.
parameters:
  reason: { type: string, description: Why the order must wait }
steps:
  - name: erp
    system: erp
    operation_id: holdPurchaseOrder
    arg_mapping:
      path.id: $this.po_no
      body.reason: $params.reason
    compensation:
      operation_id: releasePurchaseOrder
      arg_mapping:
        path.id: $this.po_no
policy:
  - roles: [buyer]
    when: target.status == 'OPEN'
approval: target.amount > 50000
approvers: [purchasing_manager]
writeback_property: status
