# An item can be paid for three times. Its level counts them.
class_name: Item
action_name: pay
key_property: name
refresh: Refresh
policy: [{ roles: [staff], when: target.level < 3 }]
steps:
  - name: charge
    system: keyed
    method: POST
    path: /charges/{item}
    arg_mapping: { path.item: $this.name, body.run: $run.id }
    pivot: true
  - name: settle
    await: { event: settled, match: { charge: $steps.charge.response.id }, timeout: 20d }
  - name: count
    system: plain
    method: PUT
    path: /levels/{item}
    arg_mapping: { path.item: $this.name, body.level: "${target.level + 1}", body.run: $run.id }
