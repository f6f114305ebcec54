//! MCP over HTTP. `checks/test_mcp.py` does the same with the official client.

use crate::harness::{Caller, Scene, Value, json};

fn agent(person: &Caller) -> Caller {
    person.with_token(&["--agent", "copilot"])
}

fn message(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})
}

fn result(agent: &Caller, tool: &str, arguments: Value) -> Value {
    agent.post("/mcp", message("tools/call", json!({"name": tool, "arguments": arguments}))).ok()["result"]
        .clone()
}

#[track_caller]
fn used(agent: &Caller, tool: &str, arguments: Value) -> Value {
    let result = result(agent, tool, arguments);
    assert_eq!(result["isError"], false, "{result}");
    result["structuredContent"].clone()
}

/// The run, once it has this status.
#[track_caller]
fn follow(s: &Scene, agent: &Caller, run: &Value, status: &str) -> Value {
    s.eventually(|| {
        let now = used(agent, "get_run", json!({"run": run["id"]}));
        if now["status"] == status { Ok(now) } else { Err(now.to_string()) }
    })
}

fn approve(caller: &Caller, run: &Value) -> u16 {
    let task = run["tasks"][0]["id"].as_str().unwrap();
    caller.post(&format!("/v1/tasks/{task}/answer"), json!({"answer": "approve"})).status
}

pub fn mcp_takes_only_agents_and_says_where_tokens_come_from(s: &Scene) {
    let (person, nobody) = (s.worker(), s.worker().without_token());
    for caller in [&person, &nobody] {
        let refused = caller.post("/mcp", message("ping", json!({}))).refused(401, "unauthenticated");
        let challenge = refused.headers["www-authenticate"].to_str().unwrap();
        assert!(challenge.ends_with("/.well-known/oauth-protected-resource/mcp\""), "{challenge}");
    }
    for path in ["/.well-known/oauth-protected-resource", "/.well-known/oauth-protected-resource/mcp"] {
        let metadata = nobody.get(path).ok();
        assert!(metadata["resource"].as_str().unwrap().ends_with("/mcp"));
        assert_eq!(metadata["authorization_servers"].is_array(), s.is_on_aws());
    }
    let from_a_page = agent(&person).with_header("origin", "https://elsewhere.example");
    from_a_page.post("/mcp", message("ping", json!({}))).refused(403, "forbidden");
}

pub fn an_mcp_client_plans_waits_for_a_person_and_cancels(s: &Scene) {
    let (item, person) = (s.item(), s.worker());
    let agent = agent(&person);
    assert!(used(&agent, "list_actions", json!({})).to_string().contains("Item.raise"));
    let plan = used(&agent, "plan_action", json!({"action": "Item.raise", "keys": [item.key]}));
    let run = follow(s, &agent, &used(&agent, "execute_plan", json!({"plan": plan["id"]})), "waiting");
    assert_eq!(approve(&agent, &run), 403);
    item.was_never_called_about();
    approve(&person, &run);
    follow(s, &agent, &run, "succeeded");
    item.is_raised();

    used(&agent, "cancel_run", json!({"run": run["id"], "reason": "a mistake"}));
    let waiting = follow(s, &agent, &run, "waiting");
    item.is_raised();
    approve(&person, &waiting);
    follow(s, &agent, &run, "cancelled");
    item.is_as_it_began();
}

pub fn mcp_refuses_what_it_cannot_read(s: &Scene) {
    let agent = agent(&s.worker());
    let code = |body: Value| agent.post("/mcp", body)["error"]["code"].clone();
    assert_eq!(code(message("tools/call", json!({"name": "answer_task"}))), -32602);
    assert_eq!(code(message("resources/list", json!({}))), -32601);
    assert_eq!(code(json!({"id": 1, "method": "ping"})), -32600);
    assert_eq!(agent.post_text("/mcp", "application/json", "{")["error"]["code"], -32700);
    assert_eq!(
        agent.post("/mcp", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).status,
        202
    );
    for (tool, arguments, code) in [
        ("plan_action", json!({"action": "Item.raise", "key": "a"}), "malformed"),
        ("query_graph", json!({"sparql": "ASK {}"}), "forbidden"),
        ("invoke_action", json!({"action": "PurchaseOrder.hold", "key": "PO-002"}), "forbidden"),
    ] {
        let refused = result(&agent, tool, arguments);
        assert_eq!(json!([refused["isError"], refused["structuredContent"]["code"]]), json!([true, code]));
    }
}

pub fn a_token_for_the_mcp_audience_is_an_agents_everywhere(s: &Scene) {
    let item = s.item();
    let client =
        s.worker().with_token(&["--claim", "aud=https://ops.example/mcp", "--claim", "client_id=desk"]);
    used(&client, "list_actions", json!({}));
    let run = client.invoke("Item.raise", &item).asks("escalation").says("The agent desk");
    client.answer(&run, "approve").refused(403, "forbidden");
    item.was_never_called_about();
}
