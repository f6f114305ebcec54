# The items that the mock has on a shelf, two to a page.
class_name: Item
action_name: linked
kind: query
parameters:
  shelf: string
  since: { type: datetime, required: false }
steps:
  - name: list
    system: guarded
    method: GET
    path: /shelves/{shelf}
    arg_mapping: { path.shelf: $params.shelf, query.since: "$params.since?" }
    page: link
returns: $steps.list.response.items
