class_name: Crate
action_name: nudge
key_property: code
steps: [{ name: nudge, system: odd, method: POST, path: /nudges, pivot: true }]
