class_name: Item
action_name: changes
kind: query
parameters:
  since: { type: datetime, required: false }
steps:
  - { name: read, system: plain, method: GET, path: /levels/a, arg_mapping: { query.since: "$params.since?" } }
