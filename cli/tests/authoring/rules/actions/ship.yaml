class_name: Crate
action_name: ship
key_property: code
parameters:
  count: { type: integer }
  price: { type: number }
  fragile: { type: boolean }
  day: { type: date }
  at: { type: datetime }
  beside: { type: Crate }
policy:
  - { roles: [staff], when: now < target.due }
  - { roles: [robot], when: actor.agent == 'porter' }
steps:
  - name: book
    system: yard
    method: POST
    path: /bookings
    repeatable: true
    arg_mapping: { body: $params, header.X-Key: $secret.yard-key }
    compensation: { method: DELETE, path: /bookings }
  - name: tell
    system: yard
    method: PUT
    path: /news
    arg_mapping: { body.next: "${steps.book.response.number + 1}" }
    compensation: { method: DELETE, path: /news }
writeback: { label: 1.10 }
