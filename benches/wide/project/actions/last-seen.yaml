class_name: Asset
action_name: lastSeen
key_property: tag
kind: query
result: Position
cache_ttl: 300
steps:
  - name: position
    system: depot
    method: GET
    path: /assets/{tag}/position
    arg_mapping: { path.tag: $this.tag }
