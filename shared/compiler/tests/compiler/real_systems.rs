//! Pivots, waits, expressions, listings, webhooks and notices: their mistakes, and their twins in Turtle.

use insta::assert_snapshot;
use ontact_model::Snapshot;
use serde_json::json;

use crate::project::{HOLD, SETTINGS, compiled, errors, project};

fn action(text: &str) -> String {
    errors(&[("actions/a.yaml", text)])
}

#[test]
fn a_step_reads_only_what_is_sure_to_be_there() {
    let steps = r#"    optional: true
    redact: [id, idd, "$.a"]
  - { name: b, system: bare, method: POST, path: /b, when: target.totl > 1, pivot: true, compensation: { method: DELETE, path: /b } }
  - name: c
    system: bare
    method: POST
    path: /c
    arg_mapping:
      body.a: $steps.b.response.id
      body.b: "Held ${params.reasn} by ${this.number}"
      body.c: "${steps.d.response.id + steps.b.id}"
      body.d: "${$params.reason}"
      body.e: "open ${params.reason"
      body.f: $response.next
  - { name: d, await: { event: x, timeout: soon, fail_when: evnt.bad }, system: bare }
  - { name: e, await: { event: x, match: { id: "$this.total?", key: $secret.k } } }
writeback: { statsu: HELD }
"#;
    assert_snapshot!(action(&format!("{HOLD}{steps}")));
}

#[test]
fn some_forms_are_for_queries_and_others_for_mutations() {
    let query = "class_name: Order
action_name: list
kind: query
mirrors: Customer
refresh: Order.hold
writeback: { status: HELD }
returns: { numbr: $steps.a.response.id }
steps:
  - { name: a, system: bare, method: GET, path: /a, pivot: true, page: link }
  - { name: b, await: { event: x, match: { id: 1 } } }
  - { name: c, system: erp, operation_id: holdOrder, arg_mapping: { path.number: x, body.reason: x }, optional: true,
      page: { slot: query.after, from: $response.nxt, while: response.more } }
";
    let mutation = format!(
        "{HOLD}    page: {{ slot: query.notify, from: 2 }}\nmirrors: Order\nrefresh: Order.list\ncache_ttl: 5\n"
    );
    assert_snapshot!(errors(&[("actions/list.yaml", query), ("actions/hold.yaml", &mutation)]));
}

#[test]
fn webhooks_notices_and_watermarks_are_checked() {
    let settings = r#"
[webhooks.pay]
verify = { scheme = "strype", secret = "whsec_a=" }
id = "$header.x-id"
data = "data"

[webhooks.open]
type = "$params.x"

[notify]
on = ["aproval"]
action = "Order.hold"
key = "$task.lnk"

[[triggers]]
name = "sync"
schedule = "0 * * * *"
action = "Order.list"
payload = { since = "$trigger.last_success" }

[[triggers]]
name = "notify"
event = "x"
action = "Order.hold"
key = "$trigger.last_success"
payload = { reason = "${event.a} ${target.b}" }
"#;
    let list = "{ class_name: Order, action_name: list, kind: query, mirrors: Order, parameters: { since: datetime },
        steps: [{ name: a, system: bare, method: GET, path: /a }] }";
    let model =
        ":Customer ontact:iriTemplate 'https://example.org/{nme}' .\n:Order ontact:iriTemplate '{number}' .";
    assert_snapshot!(errors(&[
        ("ontact.toml", &format!("{SETTINGS}{settings}")),
        ("actions/hold.yaml", HOLD),
        ("actions/list.yaml", list),
        ("model/m.ttl", model)
    ]));
}

#[test]
fn each_form_compiles_to_the_same_from_turtle() {
    let pay = r#"{ class_name: Order, action_name: pay, key_property: number, refresh: Order.get,
  writeback: { total: "${target.total + 1}" }, returns: { id: $steps.call.response.id },
  steps: [
    { name: call, system: bare, method: POST, path: /pay, pivot: true, redact: [card] },
    { name: await, optional: true, when: target.total > 0, await: { event: paid, match: { id: $this.number }, fail_when: "!event.ok", timeout: 6h } } ] }"#;
    let get = "{ class_name: Order, action_name: get, key_property: number, kind: query, mirrors: Order, returns: $steps.call.response.data,
  steps: [{ name: call, system: bare, method: GET, path: /a, page: { slot: query.after, from: $response.next, while: response.more } }] }";
    let twins = r#"
:Pay a rars-act:Action ; rars-act:isClassifiedAs rars-act:Mutation ; rars-act:subjectScheme :Order ; ontact:refresh :Order.get ;
    rars-act:handler [ a rars-act:ServiceIntegration ; rars-act:service "bare" ;
        rars-act:requestTemplate [ ontact:method "POST" ; ontact:path "/pay" ] ;
        ontact:pivot true ; ontact:redact "card" ;
        ontact:await [ ontact:event "paid" ; ontact:match [ ontact:field "id" ; ontact:from "$this.number" ] ;
            ontact:failWhen "!event.ok" ; ontact:timeout "PT6H"^^xsd:duration ; ontact:optional true ;
            ontact:when "target.total > 0" ] ;
        ontact:writeback [ ontact:field :total ; ontact:from "${target.total + 1}" ] ;
        ontact:returns [ ontact:field "id" ; ontact:from "$steps.call.response.id" ] ] .
:Get a rars-act:Action ; rars-act:isClassifiedAs rars-act:Query ; rars-act:subjectScheme :Order ; rars-act:resultScheme :Order ;
    rars-act:handler [ a rars-act:ServiceIntegration ; rars-act:service "bare" ;
        rars-act:requestTemplate [ ontact:method "GET" ; ontact:path "/a" ] ;
        ontact:mirrors :Order ; ontact:returns "$steps.call.response.data" ;
        ontact:page [ ontact:slot "query.after" ; ontact:from "$response.next" ; ontact:while "response.more" ] ] ."#;
    let folder = project(&[("actions/pay.yaml", pay), ("actions/get.yaml", get), ("model/twins.ttl", twins)]);
    let snapshot = Snapshot::from_definitions(&compiled(folder.path()).definitions).unwrap();
    let behaviour = |name| {
        let action = snapshot.actions_named(name)[0];
        json!([action.handler, action.refresh, action.result, action.cache])
    };
    assert_eq!(behaviour("Order.pay"), behaviour("Pay"));
    assert_eq!(behaviour("Order.get"), behaviour("Get"));
}
