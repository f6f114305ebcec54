//! The refunds sample, against its own systems.

use ontact_samples::pay::{CARD_HOLDER, Webhook};

use crate::harness::{Caller, Fault, Reply, Scene, Subject, Topic, Value, at_once, json, named};

pub fn topic() -> Topic {
    Topic {
        together: named![
            a_refund_is_a_pivot_that_waits_for_its_webhook,
            a_webhook_may_come_before_the_answer_to_the_call,
            a_second_person_approves_above_500,
            a_chat_failure_undoes_nothing,
            two_refunds_racing_cannot_exceed_the_charge,
            policy_is_asked_only_of_a_charge_that_has_been_refreshed,
            a_refund_that_bounces_calls_for_an_operator
        ],
        alone: named![
            charges_are_synced_page_by_page_and_deleted_ones_go,
            the_team_is_told_once_of_a_waiting_task_and_the_payment_api_settles_by_itself
        ],
        embedded_only: named![a_redacted_field_is_stored_nowhere],
        ..Topic::default()
    }
}

const PAY: &str = "POST /pay/refunds";
const TELL: &str = "POST /chat/messages";

fn support(s: &Scene) -> Caller {
    s.person("ana", &["support"])
}

/// A charge of 1,000.10, in the payment API and the graph.
fn charge(s: &Scene) -> Subject {
    let charge = s.name("charge");
    s.samples().pay.state().put_charge(&charge.key, "cus_1", 100_010, 0);
    s.existing("contact", "cus_1")
        .set("a refunds:Customer ; refunds:id 'cus_1' ; refunds:name 'Harbour Books'");
    charge.set(&format!(
        "a refunds:Charge ; refunds:id '{}' ; refunds:amount 1000.10 ; refunds:refunded 0.0",
        charge.key
    ));
    charge
}

fn asking(charge: &Subject, amount: &str) -> Value {
    charge.with(json!({"amount": amount.parse::<serde_json::Number>().unwrap()}))
}

fn refund(s: &Scene, charge: &Subject, amount: &str) -> Reply {
    support(s).not_waiting().invoke_with("Charge.refund", asking(charge, amount))
}

fn send(s: &Scene, Webhook { headers, body }: Webhook) -> Reply {
    let sender = headers
        .iter()
        .fold(s.worker().without_token(), |sender, (name, value)| sender.with_header(name, value));
    sender.post_text("/hooks/pay", "application/json", &body)
}

/// The id of the charge's first refund, once there is one.
fn paid(s: &Scene, charge: &Subject) -> String {
    s.eventually(|| {
        s.samples()
            .pay
            .state()
            .refunds_of(&charge.key)
            .first()
            .map(|refund| refund["id"].as_str().unwrap().into())
            .ok_or("there is no refund".into())
    })
}

fn settle(s: &Scene, charge: &Subject, status: &str) {
    send(s, Webhook::settled(&paid(s, charge), status)).ok();
}

fn told(s: &Scene, charge: &Subject) -> Vec<Value> {
    s.listed(&s.samples().chat, "/messages", charge)
}

fn charges_are_synced_page_by_page_and_deleted_ones_go(s: &Scene) {
    let (deleted, unlisted) = (charge(s), s.name("charge"));
    unlisted.set(&format!("a refunds:Charge ; refunds:id '{}'", unlisted.key));
    let sync = |action| s.worker().invoke_with(action, json!({})).ends("succeeded");
    let first = sync("Charge.sync")["targets"][0]["listing"].clone();
    assert!(first["pages"].as_u64() >= Some(3) && first["records"].as_u64() > Some(250), "{first}");
    assert_eq!(
        sync("Customer.sync")["targets"][0]["listing"],
        json!({"pages": 2, "records": 3, "removed": 0})
    );
    assert_eq!(s.existing("charge", "ch_250").value("refunds:customer/refunds:name"), "Café Lumière");

    s.samples().pay.state().delete_charge(&deleted.key);
    assert_eq!(sync("Charge.sync")["targets"][0]["listing"]["removed"], 1);
    assert_eq!((deleted.value("?any"), unlisted.value("refunds:id")), (String::new(), unlisted.key.clone()));
    assert_eq!(s.existing("charge", "ch_250").value("refunds:amount"), "644.99");
}

fn a_refund_is_a_pivot_that_waits_for_its_webhook(s: &Scene) {
    let charge = charge(s);
    let plan = support(s)
        .plan_with("Charge.refund", json!({"keys": [charge.key], "payload": {"amount": 1, "notify": false}}))
        .ok();
    let calls = plan["targets"][0]["calls"].as_array().unwrap();
    assert_eq!((&plan["irreversible"], &calls[0]["pivot"], calls.len()), (&json!(true), &json!(true), 1));

    let run = refund(s, &charge, "20.10");
    s.eventually(|| {
        Some(run.again())
            .filter(|run| run.body.to_string().contains("waiting for the event refund.settled"))
            .ok_or("it doesn't wait".into())
    });
    support(s).cancel(&run).refused(409, "conflict").says("step pay of refunds:Charge.refund is a pivot");
    let mut forged = Webhook::settled(&paid(s, &charge), "failed");
    forged.body = forged.body.replace("failed", "ok");
    send(s, forged).refused(401, "unauthenticated");
    assert_eq!((run.again()["status"].as_str(), charge.count(TELL)), (Some("running"), 0));

    settle(s, &charge, "ok");
    assert_eq!(run.becomes("succeeded")["results"], json!([{"refund_id": paid(s, &charge)}]));
    assert_eq!(charge.value("refunds:refunded"), "20.1");
    assert_eq!(told(s, &charge)[0]["text"], format!("Refunded 20.10 of {} to Harbour Books", charge.key));
    assert_eq!(
        s.samples().pay.state().refunds_of(&charge.key)[0]["metadata"]["requested_by"],
        support(s).sub
    );
    support(s).cancel(&run).refused(409, "conflict").says("can't be undone");
}

fn a_webhook_may_come_before_the_answer_to_the_call(s: &Scene) {
    let charge = charge(s);
    let gate = charge.hold_reply(PAY);
    let run = refund(s, &charge, "5");
    gate.reached();
    settle(s, &charge, "ok");
    gate.release();
    run.becomes("succeeded");
    assert_eq!(s.samples().pay.state().refunds_of(&charge.key).len(), 1);
}

fn a_second_person_approves_above_500(s: &Scene) {
    let (charge, both) = (charge(s), s.person("ana", &["support", "finance"]));
    let run = refund(s, &charge, "500.01").becomes("waiting");
    let task = both.task(&run).says("can't be undone");
    assert_eq!((&task["irreversible"], &task["calls"][0]["pivot"]), (&json!(true), &json!(true)));
    both.answer(&run, "approve").refused(403, "forbidden");
    assert_eq!(charge.count(PAY), 0);

    // The open approval holds no lock, and 500 itself needs none.
    let smaller = refund(s, &charge, "500");
    settle(s, &charge, "ok");
    smaller.becomes("succeeded");
    s.person("bo", &["finance"]).not_waiting().answer(&run, "approve");
    let larger = s.eventually(|| {
        let refunds = s.samples().pay.state().refunds_of(&charge.key);
        refunds.into_iter().find(|refund| refund["amount"] == json!(500.01)).ok_or("it isn't paid".into())
    });
    send(s, Webhook::settled(larger["id"].as_str().unwrap(), "ok")).ok();
    run.becomes("succeeded");
    assert_eq!(charge.value("refunds:refunded"), "1000.01");
}

fn a_chat_failure_undoes_nothing(s: &Scene) {
    let (refused, lost) = (charge(s), charge(s));
    s.samples().chat.state().block(&refused.key);
    lost.inject(TELL, [Fault::DropRequest]);
    for (charge, reason) in [(refused, "message_blocked"), (lost, "optional step tell")] {
        let run = refund(s, &charge, "1.5");
        settle(s, &charge, "ok");
        run.becomes("succeeded").has(&charge, "succeeded", reason);
        assert_eq!(
            (charge.value("refunds:refunded"), charge.count(TELL), told(s, &charge).len()),
            ("1.5".into(), 1, 0)
        );
    }
}

fn two_refunds_racing_cannot_exceed_the_charge(s: &Scene) {
    let charge = charge(s);
    // The graph doesn't know of this earlier refund, which leaves room for only one of the two.
    s.samples().pay.state().put_charge(&charge.key, "cus_1", 100_010, 40_000);
    let runs = at_once(2, |_| refund(s, &charge, "400"));
    settle(s, &charge, "ok");
    let mut codes: Vec<_> = runs.iter().map(|run| run.settled()["error"]["code"].to_string()).collect();
    codes.sort();
    assert_eq!(codes, ["\"forbidden\"", "null"]);
    assert_eq!(charge.value("refunds:refunded").parse(), Ok(800.0));
    assert_eq!(s.samples().pay.state().refunds_of(&charge.key).len(), 1);
    assert_eq!(charge.count(PAY), 1, "the second is never sent");
}

fn policy_is_asked_only_of_a_charge_that_has_been_refreshed(s: &Scene) {
    let charge = charge(s);
    charge.set("refunds:refunded 1000.10");
    s.worker().invoke("Charge.get", &charge).ends("succeeded");
    s.samples().pay.state().put_charge(&charge.key, "cus_1", 100_010, 100_000);
    support(s)
        .invoke_with("Charge.refund", asking(&charge, "0.11"))
        .refused(403, "forbidden")
        .says("is not true");

    charge.inject("GET /pay/charges/*", [Fault::Status(404)]);
    support(s).invoke_with("Charge.refund", asking(&charge, "0.10")).fails("refresh_failed");
    assert_eq!(charge.count(PAY), 0);
    charge.set("refunds:refunded 1000.10");
    let run = refund(s, &charge, "0.10");
    settle(s, &charge, "ok");
    run.becomes("succeeded");
}

fn a_refund_that_bounces_calls_for_an_operator(s: &Scene) {
    let charge = charge(s);
    let run = refund(s, &charge, "7");
    settle(s, &charge, "bounced");
    let run = run.becomes("needs_attention").says("event.status != 'ok'");
    s.operator().answer(&run, "did_not_happen").fails("event_failed");
    assert_eq!((charge.value("refunds:refunded").parse(), charge.count(TELL)), (Ok(0.0), 0));
}

fn the_team_is_told_once_of_a_waiting_task_and_the_payment_api_settles_by_itself(s: &Scene) {
    let notify = "[notify]\non = ['approval']\naction = 'refunds:PostToChat'\nroles = ['notifier']";
    s.deploy(&[("ontact.toml", "# A scenario puts its schedule here.", notify)]);
    let charge = charge(s);
    let gate = charge.hold_reply(TELL);
    let run = refund(s, &charge, "600").becomes("waiting");
    s.crash_at(&gate);
    let notices = || s.operator().list("/v1/runs?action=PostToChat");
    s.eventually(|| {
        Some(notices())
            .filter(|runs| runs.iter().any(|run| run["status"] == "needs_attention"))
            .ok_or("its lost reply isn't noticed".into())
    });

    s.samples().pay.state().webhook_url = Some(format!("{}/hooks/pay", s.url()));
    s.person("bo", &["finance"]).answer(&run, "approve").ends("succeeded");
    s.samples().pay.state().webhook_url = None;
    let messages = told(s, &charge);
    let base = if s.is_on_aws() { "/api" } else { " https://ontact.example.org" };
    assert!(
        messages[0]["text"].as_str().unwrap().ends_with(&format!("{base}/#/tasks/{}", run.task_id())),
        "{messages:?}"
    );
    assert_eq!((messages.len(), &messages[1]["channel"], notices().len()), (2, &json!("refunds"), 1));
}

fn a_redacted_field_is_stored_nowhere(s: &Scene) {
    let (quoted, doubted, plain) = (charge(s), charge(s), charge(s));
    quoted.inject(PAY, [Fault::Rewrite(402, json!({"error": {"declined_for": CARD_HOLDER}}))]);
    refund(s, &quoted, "1").becomes("failed").says("402");
    doubted.inject(PAY, [Fault::DropReply, Fault::Status(409)]);
    let run = refund(s, &doubted, "1").becomes("needs_attention");
    let response = s.samples().pay.state().refunds_of(&doubted.key).remove(0);
    s.operator().not_waiting().answer_with(&run, json!({"answer": "happened", "response": response}));
    for (charge, run) in [(&doubted, run), (&plain, refund(s, &plain, "1"))] {
        settle(s, charge, "ok");
        run.becomes("succeeded");
    }
    assert!(s.has_stored("last4") && !s.has_stored(CARD_HOLDER) && !s.log().contains(CARD_HOLDER));
}
