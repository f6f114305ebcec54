//! Every route, against every kind of caller.

use std::collections::BTreeSet;

use crate::harness::{Caller, Reply, Scene, Topic, Value, json, named};

pub fn topic() -> Topic {
    Topic { alone: named![every_route_answers_each_kind_of_caller_as_the_table_says], ..Topic::default() }
}

/// The five callers after `roleless` each hold one access role. The last four may use the action:
/// its requester, who made the plan and the run; another person; the requester's agent; and a service.
const TABLE: &str = "
    route                                           none bad roleless reader writer sender operator author requester other agent service
    GET /                                           ok   ok  ok       ok     ok     ok     ok       ok     ok        ok    ok    ok
    GET /healthz                                    ok   ok  ok       ok     ok     ok     ok       ok     ok        ok    ok    ok
    GET /auth/config                                ok   ok  ok       ok     ok     ok     ok       ok     ok        ok    ok    ok
    GET /.well-known/oauth-protected-resource       ok   ok  ok       ok     ok     ok     ok       ok     ok        ok    ok    ok
    GET /.well-known/oauth-protected-resource/mcp   ok   ok  ok       ok     ok     ok     ok       ok     ok        ok    ok    ok
    POST /auth/token                                404  404 404      404    404    404    404      404    404       404   404   404
    POST /hooks/{name}                              401  401 401      401    401    401    401      401    401       401   401   401
    GET /openapi.json                               ok   401 ok       ok     ok     ok     ok       ok     ok        ok    ok    ok
    GET /metrics                                    401  401 403      403    403    403    ok       403    403       403   403   403
    POST /mcp                                       401  401 401      401    401    401    401      401    401       401   ok    401
    GET /v1/me                                      401  401 ok       ok     ok     ok     ok       ok     ok        ok    ok    ok
    GET /v1/actions                                 401  401 -        -      -      -      -        -      ok        ok    ok    ok
    GET /v1/actions/{action}                        401  401 403      403    403    403    403      403    ok        ok    ok    ok
    POST /v1/actions/{action}/invoke                401  401 403      403    403    403    403      403    ok        ok    ok    ok
    POST /v1/actions/{action}/validate              401  401 403      403    403    403    403      403    ok        ok    ok    ok
    POST /v1/actions/{action}/plan                  401  401 403      403    403    403    403      403    ok        ok    ok    ok
    GET /v1/plans/{id}                              401  401 404      404    404    404    ok       404    ok        404   ok    404
    GET /v1/plans/{id}/targets                      401  401 404      404    404    404    ok       404    ok        404   ok    404
    POST /v1/plans/{id}/execute                     401  401 404      404    404    404    403      404    ok        404   403   404
    GET /v1/runs                                    401  401 -        -      -      -      ok       -      ok        -     ok    -
    GET /v1/runs/{id}                               401  401 404      404    404    404    ok       404    ok        404   ok    404
    GET /v1/runs/{id}/targets                       401  401 404      404    404    404    ok       404    ok        404   ok    404
    GET /v1/runs/{id}/events                        401  401 404      404    404    404    ok       404    ok        404   ok    404
    POST /v1/runs/{id}/cancel                       401  401 404      404    404    404    ok       404    ok        404   ok    404
    GET /v1/tasks                                   401  401 -        -      -      -      -        -      ok        ok    -     -
    GET /v1/tasks/{id}                              401  401 404      404    404    404    ok       404    ok        ok    ok    404
    POST /v1/tasks/{id}/answer                      401  401 403      403    403    403    403      403    ok        ok    403   403
    GET /v1/classes                                 401  401 403      ok     403    403    403      403    403       403   403   403
    GET /v1/entities                                401  401 403      ok     403    403    403      403    403       403   403   403
    GET /v1/entity                                  401  401 403      ok     403    403    403      403    403       403   403   403
    GET /v1/sparql                                  401  401 403      ok     403    403    403      403    403       403   403   403
    POST /v1/sparql                                 401  401 403      ok     403    403    403      403    403       403   403   403
    POST /v1/data                                   401  401 403      403    ok     403    403      403    403       403   403   403
    POST /v1/events                                 401  401 403      403    403    ok     403      403    403       403   403   403
    POST /v1/ask                                    401  401 403      403    403    403    403      403    ok        ok    ok    ok
    GET /v1/golden                                  401  401 403      403    403    403    403      ok     403       403   403   403
    POST /v1/golden/check                           401  401 403      403    403    403    403      ok     403       403   403   403
    GET /v1/golden/build                            401  401 403      403    403    403    403      ok     403       403   403   403
    POST /v1/golden/build                           401  401 403      403    403    403    403      ok     403       403   403   403";

fn caller(s: &Scene, kind: &str) -> Caller {
    let working = || s.person(kind, &["worker"]);
    match kind {
        "none" => working().without_token(),
        "bad" => working().with_token(&["--expires-in", "-600"]),
        "roleless" => s.person(kind, &[]),
        "requester" | "other" => working(),
        "agent" => caller(s, "requester").with_token(&["--agent", "bot", "--agent-role", "worker"]),
        "service" => working().with_token(&["--claim", &format!("client_id={}", working().sub)]),
        role => s.person(role, &[role]),
    }
}

/// A valid request, and what it is about.
struct Trial {
    subject: String,
    key: String,
    plan: Reply,
    run: Reply,
}

impl Trial {
    fn new(s: &Scene) -> Self {
        let (item, requester) = (s.item(), caller(s, "requester"));
        let (plan, run) =
            (requester.plan("BookApproved", [&item]).ok(), requester.invoke("BookApproved", &item));
        Self { subject: item.iri, key: item.key, plan, run: run.asks("approval") }
    }

    fn send(&self, caller: &Caller, method: &str, route: &str) -> Reply {
        let id = match route.split('/').nth(2) {
            Some("plans") => self.plan.id(),
            Some("tasks") => self.run.task_id(),
            _ => self.run.id(),
        };
        let path = route.replace("{id}", id).replace("{action}", "BookApproved").replace("{name}", "github");
        let post = |body: Value| caller.post(&path, body);
        match (method, route.rsplit('/').next().unwrap()) {
            ("GET", "runs") => caller.get(&format!("{path}?subject={}", self.subject)),
            ("GET", "tasks") => caller.get(&format!("{path}?run={}", self.run.id())),
            ("GET", "entity") => caller.get(&format!("{path}?subject={}", self.subject)),
            ("GET", "entities") => caller.get(&format!("{path}?class=lab:Item")),
            ("GET", "sparql") => caller.get(&format!("{path}?query=ASK%7B%7D")),
            ("GET", _) => caller.get(&path),
            (_, "sparql") => caller.post_text(&path, "application/sparql-query", "ASK {}"),
            (_, "data") => caller.post_text(&path, "text/turtle", "<urn:x:a> <urn:x:p> 1 ."),
            (_, "invoke" | "validate") => post(json!({"key": self.key})),
            (_, "plan") => post(json!({"keys": [self.key]})),
            (_, "answer") => post(json!({"answer": "approve"})),
            (_, "events") => post(json!({"specversion": "1.0", "type": "any", "source": "/here", "id": "1"})),
            (_, "ask") => caller.not_waiting().post(&path, json!({"message": "Hello"})),
            (_, "build") => post(json!({"command": "Book an item", "systems": ["erp"]})),
            (_, "mcp") => post(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})),
            (_, "token") => post(json!({"code": "a", "code_verifier": "b", "redirect_uri": "c"})),
            _ => post(json!({})),
        }
    }
}

/// `-` is a list with nothing in it.
fn verdict(reply: &Reply) -> String {
    match reply.status {
        200 if reply["items"] == json!([]) => "-".into(),
        200..300 | 424 => "ok".into(),
        status => status.to_string(),
    }
}

/// AWS has no project files to build on, and its metrics go to CloudWatch.
fn on_aws<'v>(route: &str, embedded: &'v str) -> &'v str {
    match (route, embedded) {
        ("/metrics", "ok") => "404",
        (_, "ok" | "403") if route.starts_with("/v1/golden") => "404",
        _ => embedded,
    }
}

fn every_route_answers_each_kind_of_caller_as_the_table_says(s: &Scene) {
    let mut rows = TABLE.trim().lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
    let kinds = rows.next().unwrap().split_off(1);
    let (mut tried, mut wrong) = (BTreeSet::new(), Vec::new());
    for row in rows {
        let (method, route, mut trial) = (row[0], row[1], Trial::new(s));
        assert_eq!(row.len(), 2 + kinds.len());
        for (kind, expected) in kinds.iter().zip(&row[2..]) {
            let reply = trial.send(&caller(s, kind), method, route);
            let expected = if s.is_on_aws() { on_aws(route, expected) } else { expected };
            if verdict(&reply) != expected {
                wrong.push(format!(
                    "{method} {route} as {kind}: not {expected}, but {:.200}",
                    reply.to_string()
                ));
            }
            if reply.status < 400 && method == "POST" && route.contains("{id}") {
                trial = Trial::new(s);
            }
        }
        assert_eq!(trial.run.again()["status"], "waiting", "a refused {method} {route} had an effect");
        tried.insert(format!("{method} {route}"));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");

    let document = caller(s, "none").get("/openapi.json").ok();
    let methods = |(route, item): (&String, &Value)| {
        item.as_object()
            .unwrap()
            .keys()
            .map(|method| format!("{} {route}", method.to_uppercase()))
            .collect::<Vec<_>>()
    };
    assert_eq!(tried, document["paths"].as_object().unwrap().iter().flat_map(methods).collect());
}
