- name: a plan lasts ten minutes
  script:
    - plan: &plan { action: Crate.label, keys: [A], payload: { text: new }, as: &ana { sub: ana, roles: [staff] } }
    - advance: 9m 59s
    - { execute: null, expect: { status: succeeded } }
    - plan: *plan
    - advance: 10m 1s
    - { execute: null, expect: { refused: expired } }

- name: a run can be cancelled for 400 days
  script:
    - invoke: &label { action: Crate.label, key: A, payload: { text: new }, as: *ana }
    - advance: 399d
    - { cancel: { reason: x }, expect: { status: cancelled } }
    - { invoke: *label, run: old }
    - advance: 399d
    - invoke: { action: Ask, as: *ana }
    - advance: 2d
    - { cancel: { reason: x }, run: old, expect: { refused: not_found } }

- name: a question waits for 30 days
  script:
    - invoke: { action: Ask, as: *ana }
    - { advance: 29d 23h, expect: { status: waiting } }
    - { advance: 2h, expect: { status: failed, error: expired } }

- name: an attempt waits for ten seconds, so the third is under way when the request returns
  stubs: { step: label, reply: drop }
  script:
    - { invoke: *label, expect: { status: running, calls: [label, label, label] } }

- name: a query is cached for five minutes
  stubs: { path: /crates, reply: { body: [{ no: A, says: listed }] } }
  script:
    - invoke: &list { action: List, as: *ana }
    - advance: 4m 59s
    - { invoke: *list, expect: { cached: true } }
    - advance: 2s
    - { invoke: *list, expect: { cached: false } }

- name: policy reads the time, and the name of an agent
  stubs: { step: book, reply: { body: { number: 1 } } }
  script:
    - invoke: &ship
        action: Crate.ship
        key: A
        payload: { count: 2, price: 0.10, fragile: true, day: 2030-02-03, at: "2030-02-03T04:05:06Z", beside: "crate:B" }
        as: *ana
      expect: { status: succeeded }
    - advance: 25h
    - { invoke: *ship, expect: { refused: forbidden } }
    - { invoke: { <<: *ship, as: { sub: bo, act: { sub: other, roles: [robot] } } }, expect: { refused: forbidden } }
    - { invoke: { <<: *ship, as: { sub: bo, act: { sub: porter, roles: [robot] } } }, expect: { status: succeeded } }
