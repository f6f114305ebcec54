class_name: Tracker
action_name: sync
kind: query
result: Tracker
mirrors: Tracker
steps:
  - name: list
    system: depot
    method: GET
    path: /trackers
    page: { slot: query.after, from: $response.next }
returns: $steps.list.response.data
