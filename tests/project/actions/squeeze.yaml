# A call to a system that takes forms, and two calls at a time.
class_name: Item
action_name: squeeze
key_property: code
steps:
  - name: stamp
    system: narrow
    method: POST
    path: /stamps/{code}
    arg_mapping: { path.code: $this.code, body.a.b: x & y, body.list: [$this.size, "${target.size + 0.1 + 0.2}"] }
    compensation: { method: DELETE, path: "/stamps/{code}", arg_mapping: { path.code: $this.code } }
