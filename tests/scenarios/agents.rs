//! An agent's token: its own roles, and what it may borrow from its origin user.

use crate::harness::{BOOK, Caller, Scene, Topic, json, named};

pub fn topic() -> Topic {
    let together = named![
        an_agent_acts_on_its_own_roles_without_asking,
        an_agent_reads_on_its_users_authority,
        a_mutation_escalates_to_the_user_for_that_one_invocation,
        a_no_to_an_escalation_is_an_authorization_error,
        what_neither_may_do_is_simply_denied,
        the_users_yes_is_the_approval_too_but_not_the_second_persons,
        an_agents_cancel_escalates,
        an_operators_agent_reads_nobody_elses_run_but_may_ask_for_its_cancel,
    ];
    Topic { together, ..Topic::default() }
}

fn agent_of(user: &Caller) -> Caller {
    user.with_token(&["--agent", "assistant"])
}

fn an_agent_acts_on_its_own_roles_without_asking(s: &Scene) {
    let item = s.item();
    agent_of(&s.person("user", &[]))
        .with_token(&["--agent-role", "worker"])
        .invoke("Item.raise", &item)
        .ends("succeeded");
    item.is_raised();
}

fn an_agent_reads_on_its_users_authority(s: &Scene) {
    let ((shipment, _), agent) = (s.shipment(), agent_of(&s.person("user", &["worker", "admin"])));
    agent.invoke_with("GetShipment", json!({"payload": {"shipment_no": shipment.key}})).ends("succeeded");
    assert_eq!(agent.column(&format!("SELECT ?p {{ <{}> scm:priority ?p }}", shipment.iri)), ["NORMAL"]);
    agent.post_text("/v1/data", "text/turtle", "<urn:a> <urn:b> <urn:c> .").refused(403, "forbidden");
    agent_of(&s.worker())
        .post_text("/v1/sparql", "application/sparql-query", "ASK {}")
        .refused(403, "forbidden");
}

fn a_mutation_escalates_to_the_user_for_that_one_invocation(s: &Scene) {
    let (item, user) = (s.item(), s.worker());
    let agent = agent_of(&user);
    let run = agent.invoke("Book", &item).asks("escalation").says("assistant");
    assert_eq!(user.task(&run).ok()["calls"][0]["body"], json!({"item": item.key, "size": 1}));
    for other in [&agent, &s.person("colleague", &["worker"]), &s.operator()] {
        other.answer(&run, "approve").refused(403, "forbidden");
    }
    item.was_never_called_about();
    user.answer(&run, "approve").ends("succeeded");
    let run = agent.execute(&agent.plan("Book", [&item]).ok()).asks("escalation");
    assert_eq!(item.calls(), [BOOK]);
    user.answer(&run, "approve").ends("succeeded");
    assert_eq!(item.calls(), [BOOK, BOOK]);
}

fn a_no_to_an_escalation_is_an_authorization_error(s: &Scene) {
    let item = s.item();
    let run = agent_of(&s.worker()).invoke("Book", &item).asks("escalation");
    s.worker().answer(&run, "reject").fails("forbidden");
    item.was_never_called_about();
}

fn what_neither_may_do_is_simply_denied(s: &Scene) {
    let item = s.item();
    agent_of(&s.person("visitor", &["visitor"])).invoke("Book", &item).refused(403, "forbidden");
    agent_of(&s.worker()).invoke("Book", item.set("lab:state 'CLOSED'")).refused(403, "forbidden");
    item.was_never_called_about();
}

fn the_users_yes_is_the_approval_too_but_not_the_second_persons(s: &Scene) {
    let (item, user) = (s.item(), s.person("user", &["worker", "reviewer"]));
    user.answer(&agent_of(&user).invoke("BookApproved", &item).asks("escalation"), "approve")
        .ends("succeeded");
    let run = user
        .answer(&agent_of(&user).invoke("BookReviewed", &item).asks("escalation"), "approve")
        .asks("approval");
    user.answer(&run, "approve").refused(403, "forbidden");
    assert_eq!(item.calls(), [BOOK]);
    s.person("reviewer", &["reviewer"]).answer(&run, "approve").ends("succeeded");
}

fn an_agents_cancel_escalates(s: &Scene) {
    let (item, user) = (s.item(), s.worker());
    let run = user.invoke("Item.raise", &item).ends("succeeded");
    user.answer(&agent_of(&user).cancel(&run).asks("escalation"), "reject").ends("succeeded");
    item.is_raised();
    user.answer(&agent_of(&user).cancel(&run).asks("escalation"), "approve").ends("cancelled");
    item.is_as_it_began();
}

fn an_operators_agent_reads_nobody_elses_run_but_may_ask_for_its_cancel(s: &Scene) {
    let (item, operator) = (s.item(), s.person("otto", &["admin"]));
    let (agent, plan) = (agent_of(&operator), s.worker().plan("Item.raise", [&item]).ok());
    let run = s.worker().execute(&plan).ends("succeeded");
    let path = format!("/v1/runs/{}", run.id());
    for path in
        [&path, &format!("{path}/events"), &format!("{path}/targets"), &format!("/v1/plans/{}", plan.id())]
    {
        agent.get(path).refused(404, "not_found");
        agent.with_token(&["--agent-role", "admin"]).get(path).ok();
    }
    assert!(agent.list("/v1/runs").is_empty());
    agent.get("/metrics").refused(403, "forbidden");
    agent_of(&s.person("other", &["worker"])).cancel(&run).refused(404, "not_found");

    let cancelling = agent.cancel(&run).asks("escalation");
    for seen in [&cancelling, &agent.get(&path).ok()] {
        assert!(
            !seen.body.to_string().contains(&item.key) && seen["requested_by"].is_null(),
            "{}",
            seen.body
        );
    }
    item.is_raised();
    operator.answer(&cancelling, "approve").ends("cancelled");
    item.is_as_it_began();
}
