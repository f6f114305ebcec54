class_name: Asset
action_name: sell
key_property: tag
description: Offers an asset for sale, once a manager agrees.
approval: true
approvers: [manager]
steps:
  - name: offer
    system: depot
    method: POST
    path: /offers
    arg_mapping: { body.tag: $this.tag, body.price: $this.worth }
    compensation:
      method: DELETE
      path: /offers/{id}
      arg_mapping: { path.id: $steps.offer.response.id }
