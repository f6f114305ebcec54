# The CRM takes no idempotency key. If its reply is lost, an operator is asked, and no second notice goes out.
class_name: Customer
action_name: notify
key_property: customer_no
description: Send a notice to a customer.
parameters:
  message: { type: string, description: The text of the notice }
steps:
  - name: crm
    system: crm
    operation_id: createNotice
    arg_mapping:
      body.customerId: $this.customer_no
      body.message: $params.message
    compensation:
      operation_id: withdrawNotice
      arg_mapping:
        path.id: $steps.crm.response.id
        query.reason: $cancel.reason
policy:
  - roles: [account_manager, scm_operator]
    when: target.accepts_notices
