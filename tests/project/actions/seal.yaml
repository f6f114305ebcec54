# A pivot, with a step before it and one after.
class_name: Item
action_name: seal
key_property: code
steps:
  - name: book
    system: lab
    method: POST
    path: /bookings
    arg_mapping: { body.item: $this.code }
    compensation: { method: DELETE, path: "/bookings/{id}", arg_mapping: { path.id: $steps.book.response.id } }
  - { name: stamp, system: lab, method: POST, path: "/stamps/{code}", arg_mapping: { path.code: $this.code }, pivot: true }
  - { name: notify, system: lab, method: POST, path: /notices, arg_mapping: { body.item: $this.code } }
writeback: { state: CLOSED, size: "${target.size + 1}" }
