class_name: Customer
action_name: sync
kind: query
result: Customer
description: Copies the customers that have changed from the CRM.
parameters:
  since: { type: datetime, required: false }
steps:
  - name: list
    system: contacts
    operation_id: listCustomers
    arg_mapping: { query.changed_since: "$params.since?" }
    page: link
