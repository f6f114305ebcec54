# The least that a saga can be, for runs over many targets.
class_name: Item
action_name: mark
key_property: code
steps:
  - name: level
    system: lab
    method: PUT
    path: /items/{code}/level
    arg_mapping: { path.code: $this.code, body.level: TOP }
    compensation:
      method: PUT
      path: /items/{code}/level
      arg_mapping: { path.code: $this.code, body.level: $before.level }
policy:
  - roles: [worker]
    when: target.state != 'CLOSED'
max_targets: 2000
writeback_property: level
