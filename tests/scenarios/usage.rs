//! What the functions really ask of AWS: how much, and whether their roles and its limits allow it.

use std::collections::{BTreeSet, HashMap};

use crate::harness::{Asked, Scene, Topic, Value, json, named, row_size};

const INDEXES: [&str; 6] = ["due", "recent", "status", "owner", "subject", "action"];

pub fn topic() -> Topic {
    Topic {
        aws_last: named![
            a_saga_makes_two_commits_more_than_it_has_steps_and_sends_no_message,
            a_cached_query_writes_nothing,
            each_role_allows_what_its_function_asked_for_and_grants_nothing_unused,
            no_request_was_over_a_limit_of_aws,
        ],
        ..Topic::default()
    }
}

/// Everything that the invoke function asks for during `work`. Only requests start it, so that is all `work`'s.
fn asked_during(s: &Scene, work: impl FnOnce()) -> Vec<Asked> {
    let before = s.stack().cloud.asked("").len();
    work();
    s.stack()
        .cloud
        .asked("")
        .into_iter()
        .skip(before)
        .filter(|asked| asked.agent.contains("Invoke"))
        .collect()
}

/// As DynamoDB bills them: one for each KB, twice that in a transaction, and one for each index entry that
/// comes or goes.
fn write_units(writes: &[&Asked]) -> u64 {
    let (mut units, mut stored) = (0, HashMap::<String, &Value>::new());
    for write in writes {
        let items = write.body["TransactItems"].as_array().map(Vec::len);
        let (rows, price) = (write.rows(), if items.is_some() { 2 } else { 1 });
        units += price * (items.unwrap_or(1) - rows.len()) as u64;
        for row in rows {
            let old = stored.insert(row["pk"].to_string(), row);
            units += price * row_size(row).max(old.map_or(0, row_size)).div_ceil(1024);
            for index in INDEXES {
                let entry = |row: &Value| {
                    Some((row.get(format!("{index}_group"))?.clone(), row[format!("{index}_order")].clone()))
                };
                let (was, is) = (old.and_then(entry), entry(row));
                units += if was == is { 0 } else { was.iter().chain(&is).count() as u64 };
            }
        }
    }
    units
}

fn a_saga_makes_two_commits_more_than_it_has_steps_and_sends_no_message(s: &Scene) {
    // The first run on a snapshot also stores the snapshot.
    s.worker().invoke("Item.mark", &s.item()).ends("succeeded");
    for (action, steps) in [("Item.mark", 1), ("Item.raise", 3), ("Item.relay", 9)] {
        let item = s.item();
        let asked = asked_during(s, || drop(s.worker().invoke(action, &item).ok()));
        let (writes, reads): (Vec<_>, Vec<_>) = asked.iter().partition(|asked| asked.is_write());
        let reads: Vec<_> = reads.iter().map(|asked| asked.operation.as_str()).collect();
        // docs/aws.md has its prices from this line.
        println!(
            "{steps} steps: {} commits, {} write units, and {reads:?}",
            writes.len(),
            write_units(&writes)
        );
        assert_eq!((item.calls().len(), writes.len()), (steps, steps + 2), "{writes:?}");
        assert!(!reads.contains(&"SendMessage"));
    }
}

fn a_cached_query_writes_nothing(s: &Scene) {
    let item = s.item();
    s.worker().invoke("Read", &item).ends("succeeded");
    let asked = asked_during(s, || assert_eq!(s.worker().invoke("Read", &item)["cached"], true));
    assert_eq!(asked.iter().map(|asked| &asked.operation).collect::<Vec<_>>(), ["BatchGetItem"]);
}

/// The actions that IAM checks for a request, each with the end of its resource's ARN.
fn needs(Asked { operation, body, .. }: &Asked) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let on_table = |action: &str, table: String| (format!("dynamodb:{action}"), format!("table/{table}"));
    match operation.as_str() {
        "SendMessage" => {
            vec![("sqs:SendMessage".into(), text(&body["QueueUrl"]).rsplit('/').next().unwrap().into())]
        }
        "GetSecretValue" => {
            vec![("secretsmanager:GetSecretValue".into(), format!("secret:{}", text(&body["SecretId"])))]
        }
        "Query" => vec![on_table(
            "Query",
            format!("{}/index/{}", text(&body["TableName"]), text(&body["IndexName"])),
        )],
        "BatchGetItem" => body["RequestItems"]
            .as_object()
            .unwrap()
            .keys()
            .map(|table| on_table(operation, table.clone()))
            .collect(),
        "TransactWriteItems" => {
            let writes =
                body["TransactItems"].as_array().unwrap().iter().flat_map(|write| write.as_object().unwrap());
            writes.map(|(verb, write)| on_table(&format!("{verb}Item"), text(&write["TableName"]))).collect()
        }
        _ => vec![on_table(operation, text(&body["TableName"]))],
    }
}

fn list(value: &Value) -> Vec<&str> {
    value
        .as_array()
        .map_or_else(|| vec![value], |list| list.iter().collect())
        .into_iter()
        .filter_map(Value::as_str)
        .collect()
}

fn allows(statements: &Value, action: &str, resource: &str) -> bool {
    let covers = |arn: &&str| {
        let pattern = arn.splitn(6, ':').last().unwrap();
        pattern.strip_suffix('*').map_or(pattern == resource, |start| resource.starts_with(start))
    };
    statements.as_array().unwrap().iter().any(|statement| {
        statement["Effect"] == "Allow"
            && list(&statement["Action"]).contains(&action)
            && list(&statement["Resource"]).iter().any(covers)
    })
}

/// It judges every request since the stack came up, those of other scenarios too.
fn each_role_allows_what_its_function_asked_for_and_grants_nothing_unused(s: &Scene) {
    let ([item, other], worker) = (s.items(), s.worker());
    worker.validate("BookGuarded", item.with(json!({}))).ok();
    let run = worker.not_waiting().invoke("BookGuarded", &item).ends("succeeded");
    worker.not_waiting().cancel(&run).becomes("cancelled");
    worker.invoke("Read", &other).ends("succeeded");
    worker.list("/v1/runs");

    let (rights, asked) = (s.stack().account(&["rights"]), s.stack().cloud.asked(""));
    let (mut used, mut granted, mut judged) = (BTreeSet::new(), BTreeSet::new(), 0);
    for (function, statements) in rights.as_object().unwrap() {
        let own: Vec<_> =
            asked.iter().filter(|asked| asked.agent.contains(&format!("app/{function:.50}"))).collect();
        assert_eq!(own.is_empty(), function.contains("Validate"), "{function}");
        judged += own.len();
        for (action, resource) in own.into_iter().flat_map(needs).collect::<BTreeSet<_>>() {
            assert!(allows(statements, &action, &resource), "{function} may not {action} on {resource}");
            used.insert(action);
        }
        let allowing =
            statements.as_array().unwrap().iter().filter(|statement| statement["Effect"] == "Allow");
        let actions: Vec<_> = allowing.flat_map(|statement| list(&statement["Action"])).collect();
        assert!(!function.contains("Validate") || actions.iter().all(|action| action.starts_with("logs:")));
        for action in actions {
            assert!(!allows(statements, action, "another"), "{function} may {action} on anything");
            granted.insert(action.to_owned());
        }
    }
    assert_eq!(judged, asked.len());
    // Lambda itself logs and polls the queues. The sweeper deletes chunks only after an hour.
    let elsewhere =
        ["logs:", "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes", "dynamodb:DeleteItem"];
    granted
        .retain(|action| !used.contains(action) && !elsewhere.iter().any(|start| action.starts_with(start)));
    assert_eq!(granted, BTreeSet::new());
}

fn no_request_was_over_a_limit_of_aws(s: &Scene) {
    let (item, note) = (s.item(), "n".repeat(1 << 20));
    s.worker().invoke_with("Search", item.with(json!({"note": note}))).ends("succeeded");
    let asked = s.stack().cloud.asked("");
    assert!(
        asked.iter().flat_map(Asked::rows).any(|row| row_size(row) > 350_000),
        "nothing came near the limit"
    );
    assert_eq!(asked.iter().filter_map(Asked::excess).collect::<Vec<_>>(), [""; 0]);
}
