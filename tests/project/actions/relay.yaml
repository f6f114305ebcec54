# Enough steps that their retries take more than 16 messages.
class_name: Item
action_name: relay
key_property: code
steps:
  - { name: leg1, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
  - { name: leg2, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
  - { name: leg3, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
  - { name: leg4, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
  - { name: leg5, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
  - { name: leg6, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
  - { name: leg7, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
  - { name: leg8, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
  - { name: leg9, system: lab, method: PUT, path: "/items/{code}/level", arg_mapping: { path.code: $this.code, body.level: TOP } }
writeback_property: level
