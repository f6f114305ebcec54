class_name: Charge
action_name: get
kind: query
key_property: id
description: Reads one charge from the payment API.
steps:
  - name: read
    system: pay
    operation_id: getCharge
    arg_mapping: { path.id: $this.id }
