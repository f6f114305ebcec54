# One step of each kind: repeatable by its method, not repeatable, and repeatable by its key.
class_name: Item
action_name: raise
key_property: name
parameters:
  level: { type: integer }
steps:
  - name: level
    system: plain
    method: PUT
    path: /levels/{item}
    arg_mapping: { path.item: $this.name, body.level: $params.level, body.run: $run.id }
    compensation:
      system: plain
      method: PUT
      path: /levels/{item}
      arg_mapping: { path.item: $this.name, body.level: $before.level }
  - name: ticket
    system: plain
    method: POST
    path: /tickets/{item}
    arg_mapping: { path.item: $this.name, body.run: $run.id }
    compensation:
      system: plain
      method: POST
      path: /voided/{id}
      arg_mapping: { path.id: $steps.ticket.response.id }
  - name: charge
    system: keyed
    method: POST
    path: /charges/{item}
    arg_mapping: { path.item: $this.name, body.run: $run.id }
    compensation:
      system: keyed
      method: DELETE
      path: /charges/{id}
      arg_mapping: { path.id: $steps.charge.response.id }
policy:
  - roles: [staff]
    when: target.name != 'sealed'
approval: params.level > 70
writeback_property: level
