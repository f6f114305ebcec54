# yaml-language-server: $schema=../.schemas/action.json
class_name: Order
action_name: hold
key_property: number
description: Keep an open order from being shipped.
parameters:
  reason: { type: string, description: Why it must wait }
policy:
  - roles: [staff]
    when: target.status == 'OPEN'
approval: target.total > 1000
approvers: [manager]
steps:
  - name: hold
    system: shop
    method: POST
    path: /holds
    arg_mapping:
      body.order: $this.number
      body.reason: $params.reason
      body.status: HELD
    compensation:
      method: DELETE
      path: /holds/{id}
      arg_mapping:
        path.id: $steps.hold.response.id
writeback_property: status
