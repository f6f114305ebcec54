# A booking that counts once an event has confirmed it.
class_name: Item
action_name: confirm
key_property: code
parameters:
  hasty: { type: boolean, default: false }
steps:
  - name: book
    system: lab
    method: POST
    path: /bookings
    arg_mapping: { body.item: $this.code }
    compensation: { method: DELETE, path: "/bookings/{id}", arg_mapping: { path.id: $steps.book.response.id } }
  - name: confirmed
    when: "!params.hasty"
    redact: [pin]
    await: { event: item.confirmed, match: { item.code: $this.code }, fail_when: event.colour == 'black' }
  - name: soon
    when: params.hasty
    await: { event: item.never, match: { code: $this.code }, timeout: 1s }
writeback: { colour: "$steps.confirmed.response.colour?" }
