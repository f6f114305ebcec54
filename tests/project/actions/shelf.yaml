# The items that the mock has on a shelf, two to a page.
class_name: Item
action_name: shelf
kind: query
mirrors: Item
parameters:
  shelf: string
  since: { type: datetime, required: false }
steps:
  - name: list
    system: lab
    method: GET
    path: /shelves/{shelf}
    arg_mapping: { path.shelf: $params.shelf, query.since: "$params.since?" }
    page: { slot: query.from, from: $response.next, while: response.more }
returns: $steps.list.response.items
