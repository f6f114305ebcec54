//! One file for each topic.

mod agents;
mod approvals;
mod attention;
mod cancel;
mod crashes;
mod credentials;
mod demo;
mod deployments;
mod facilities;
mod many_targets;
mod outcomes;
mod overloads;
mod plans;
mod records;
mod refusals;
mod sagas;
mod supply_chain;

use crate::harness::Topic;

pub fn topics() -> Vec<(&'static str, Topic)> {
    vec![
        ("agents", agents::topic()),
        ("approvals", approvals::topic()),
        ("attention", attention::topic()),
        ("cancel", cancel::topic()),
        ("crashes", crashes::topic()),
        ("credentials", credentials::topic()),
        ("demo", demo::topic()),
        ("deployments", deployments::topic()),
        ("facilities", facilities::topic()),
        ("many_targets", many_targets::topic()),
        ("outcomes", outcomes::topic()),
        ("overloads", overloads::topic()),
        ("plans", plans::topic()),
        ("records", records::topic()),
        ("refusals", refusals::topic()),
        ("sagas", sagas::topic()),
        ("supply_chain", supply_chain::topic()),
    ]
}
