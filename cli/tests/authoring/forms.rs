//! Forms of action file whose edges are quickest to show with `ontact test`.

use ontact_ontologies::samples::STARTER;

use crate::project::Project;

#[test]
fn an_error_that_comes_with_a_200_empties_no_mirror() {
    let model = "@prefix s: <https://example.org/shop#> . @prefix sh: <http://www.w3.org/ns/shacl#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        s:Tag a owl:Class ; owl:hasKey ( s:word ) ; <urn:ontact:iriTemplate> 'urn:tag:{word}' .
        [] sh:targetClass s:Tag ; sh:property [ sh:path s:word ; sh:maxCount 1 ] .";
    let action = "{ class_name: Tag, action_name: sync, kind: query, mirrors: Tag, cache_ttl: 0, steps: [{ name: list, system: shop, method: GET, path: /tags }] }";
    let scenario = "
stubs: { step: list, reply: [{ body: [{ word: a }] }, { body: { error: busy } }, { body: [{ error: busy }] }, { body: [] }] }
script:
  - invoke: &sync { action: Tag.sync, as: { roles: [staff] } }
  - { invoke: *sync, expect: &kept { error: listing_incomplete, graph: { 'urn:tag:a': { word: a } } } }
  - { invoke: *sync, expect: *kept }
  - { invoke: *sync, expect: { status: succeeded, graph: { 'urn:tag:a': null } } }";
    let project = Project::of(&STARTER).write("model/tags.ttl", model).write("actions/tags.yaml", action);
    project.write("tests/tags.yaml", scenario).run(&["test", "tags"]).exits(0);
}

#[test]
fn a_mutation_that_states_its_kind_needs_no_subject() {
    let action = "{ class_name: Order, action_name: announce, kind: mutation, parameters: { text: string },
        steps: [{ name: post, system: shop, method: POST, path: /news, pivot: true, arg_mapping: { body.text: $params.text } }] }";
    let scenario =
        "script: { invoke: { action: Order.announce, payload: { text: hi }, as: { roles: [staff] } },
        expect: { status: succeeded, calls: [{ body: { text: hi } }] } }";
    let project = Project::of(&STARTER).write("actions/news.yaml", action).write("tests/news.yaml", scenario);
    project.run(&["test", "news"]).exits(0);
}

#[test]
fn the_rules_that_need_a_clock_or_a_rare_form_hold() {
    Project::kept("rules").run(&["test"]).exits(0).says("14 of 14 scenarios passed");
}
