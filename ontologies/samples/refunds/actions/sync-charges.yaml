class_name: Charge
action_name: sync
kind: query
result: Charge
description: Copies every charge into the graph, and removes those that have been deleted.
mirrors: Charge
steps:
  - name: list
    system: pay
    operation_id: listCharges
    healing: true
    arg_mapping: { query.limit: 100 }
    page: { slot: query.after, from: $response.next, while: response.has_more }
returns: $steps.list.response.data
