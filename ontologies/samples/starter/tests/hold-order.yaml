# yaml-language-server: $schema=../.schemas/test.json
- name: a large order is held after a manager's yes
  stubs:
    - step: hold
      reply: { status: 201, body: { id: h-1 } }
  script:
    - invoke:
        action: Order.hold
        key: A-2
        payload: { reason: The address is unclear }
        as: { sub: ana, roles: [staff] }
      expect: { status: waiting, calls: [] }
    - answer: { answer: approve, as: { sub: max, roles: [manager] } }
      expect:
        status: succeeded
        calls: [{ method: POST, path: /holds, body: { order: A-2 } }]
        graph: { "order:A-2": { status: HELD } }
    - invoke: { action: OpenOrders }
      expect: { results: [{ number: A-1 }] }

- name: a shipped order can't be held
  script:
    - invoke: { action: Order.hold, key: A-3, payload: { reason: Too late }, as: { roles: [staff] } }
      expect: { refused: forbidden }
