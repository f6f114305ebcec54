- name: each type of parameter, a secret, an expression over a response, and a step that says it is repeatable
  stubs: { step: book, reply: [drop, { body: { number: 41 } }] }
  script:
    - invoke: &ship
        action: Crate.ship
        key: A
        payload: &all { count: 2, price: 0.10, fragile: true, day: 2030-02-03, at: "2030-02-03T04:05:06Z", beside: "crate:B" }
        as: &ana { sub: ana, roles: [staff] }
      expect:
        graph: { "crate:A": { label: "1.10" } }
        calls:
          - book
          - { body: { <<: *all, beside: "https://example.org/crate/B" }, headers: { x-key: "secret:yard-key" } }
          - { body: { next: 42 } }
    - { invoke: { <<: *ship, payload: { <<: *all, count: 2.5 } }, expect: &refused { refused: invalid_payload } }
    - { invoke: { <<: *ship, payload: { <<: *all, price: dear } }, expect: *refused }
    - { invoke: { <<: *ship, payload: { <<: *all, fragile: very } }, expect: *refused }
    - { invoke: { <<: *ship, payload: { <<: *all, day: 2030-02-30 } }, expect: *refused }
    - { invoke: { <<: *ship, payload: { <<: *all, at: noon } }, expect: *refused }
    - { invoke: { <<: *ship, payload: { <<: *all, beside: "crate:Z" } }, expect: *refused }

- name: an action in JSON, whose text reads the actor and the value before
  script:
    - invoke: { action: Crate.label, key: A, payload: { text: new }, as: *ana }
      expect: { calls: [{ body: { note: ana replaced old } }] }

- name: the first outcome that holds wins, and one that can't be evaluated doesn't
  stubs: { step: nudge, reply: [{ body: { state: busy } }, { body: { state: fine } }, { body: { state: who knows } }] }
  script:
    - invoke: &nudge { action: Crate.nudge, key: A, as: *ana }
      expect: { status: succeeded, calls: [nudge, nudge] }
    - { invoke: *nudge, expect: { status: needs_attention, calls: [nudge, nudge, nudge] } }

- name: a payload is held to the shapes of its superclasses
  script:
    - { invoke: { action: Look, key: A, payload: { text: too long }, as: *ana }, expect: *refused }

- name: an overload that narrows its result is held to the narrower shape, and a cacheTTL of 0 is off
  stubs: { path: /crate, reply: [{ body: { degrees: 4 } }, { body: { degrees: 20 } }] }
  script:
    - { invoke: &look { action: Look, key: B, as: *ana }, expect: { results: [{ degrees: 4 }] } }
    - { invoke: *look, expect: { error: result_invalid, graph: { "crate:B": { degrees: 4 } } } }

- name: a mapping in the older RML vocabulary
  stubs: { path: /crates, reply: { body: [{ no: B, says: ice }] } }
  script:
    - { invoke: { action: List, as: *ana }, expect: { graph: { "crate:B": { label: ice } } } }

- name: a script's answer and an agent's are cached for each caller
  model: [{ finish: { value: 1 } }, { finish: { value: 2 } }]
  script:
    - invoke: { action: Count, as: *ana }
    - { invoke: { action: Count, as: *ana }, expect: { cached: true, results: [2] } }
    - { invoke: { action: Count, as: &bo { sub: bo, roles: [staff] } }, expect: { cached: false } }
    - invoke: { action: Guess, as: *ana }
    - { invoke: { action: Guess, as: *ana }, expect: { cached: true, results: [1] } }
    - { invoke: { action: Guess, as: *bo }, expect: { cached: false, results: [2] } }

- name: an undo that a failure forces needs attention where it would destroy later work
  script:
    - { invoke: { action: LabelAndAsk, key: A, as: *ana }, run: script, expect: { status: waiting } }
    - invoke: { action: Crate.label, key: A, payload: { text: later }, as: *bo }
    - answer: { decline: true }
      run: script
      expect: { status: needs_attention, calls: [label, label], graph: { "crate:A": { label: later } } }
