class_name: Asset
action_name: ground
key_property: tag
description: Takes an asset out of service, and tells its vendor.
parameters:
  reason: { type: string }
policy:
  - roles: [clerk]
    when: target.site.region.name != 'Closed' && target.hours >= 0
max_targets: 100000
steps:
  - name: state
    system: depot
    method: PUT
    path: /assets/{tag}/state
    arg_mapping: { path.tag: $this.tag, body.state: GROUNDED, body.site: $this.site.code }
    compensation:
      method: PUT
      path: /assets/{tag}/state
      arg_mapping: { path.tag: $this.tag, body.state: $before.state }
  - name: claim
    system: depot
    method: POST
    path: /claims
    arg_mapping: { body.vendor: $this.vendor.name, body.text: "${target.tag}: ${params.reason}" }
    compensation:
      method: DELETE
      path: /claims/{id}
      arg_mapping: { path.id: $steps.claim.response.id }
writeback: { state: GROUNDED, remark: $params.reason }
