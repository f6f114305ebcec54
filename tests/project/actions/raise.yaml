# A saga with each kind of call: a PUT undone by a PUT, a POST undone by a DELETE, and a POST undone by a POST.
class_name: Item
action_name: raise
key_property: code
parameters:
  level: { type: string, default: HIGH }
steps:
  - name: level
    system: lab
    method: PUT
    path: /items/{code}/level
    arg_mapping: { path.code: $this.code, body.level: $params.level }
    compensation:
      method: PUT
      path: /items/{code}/level
      arg_mapping: { path.code: $this.code, body.level: $before.level }
  - name: book
    system: lab
    method: POST
    path: /bookings
    arg_mapping: { body.item: $this.code, body.size: $this.size, body.colour: "$this.colour?", body.by: $actor.sub, body.run: $run.id }
    compensation:
      method: DELETE
      path: /bookings/{id}
      arg_mapping: { path.id: $steps.book.response.id }
  - name: notify
    system: lab
    method: POST
    path: /notices
    arg_mapping: { body.item: $this.code }
    compensation:
      method: POST
      path: /retractions
      arg_mapping: { body.id: $steps.notify.response.id, body.reason: $cancel.reason }
policy:
  - roles: [worker]
    when: target.state != 'CLOSED'
max_targets: 500
writeback_property: level
