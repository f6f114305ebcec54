class_name: Asset
action_name: locate
key_property: tag
kind: query
result: Position
cache_ttl: 0
steps:
  - name: position
    system: depot
    method: GET
    path: /assets/{tag}/position
    arg_mapping: { path.tag: $this.tag }
