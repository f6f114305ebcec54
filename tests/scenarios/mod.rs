//! One file for each topic.

mod agents;
mod approvals;
mod asking;
mod attention;
mod cache;
mod cancel;
mod console;
mod contracts;
mod crashes;
mod credentials;
mod demo;
mod deployments;
mod facilities;
mod healing;
mod listings;
mod many_targets;
mod monitoring;
mod outages;
mod outcomes;
mod overloads;
mod pivots;
mod plans;
mod provenance;
mod questions;
mod reasoning;
mod records;
mod refunds;
mod refusals;
mod sagas;
mod scripts;
mod supply_chain;
mod triggers;
mod usage;
mod waits;

use crate::harness::Topic;

pub fn topics() -> Vec<(&'static str, Topic)> {
    vec![
        ("agents", agents::topic()),
        ("approvals", approvals::topic()),
        ("asking", asking::topic()),
        ("attention", attention::topic()),
        ("cache", cache::topic()),
        ("cancel", cancel::topic()),
        ("console", console::topic()),
        ("contracts", contracts::topic()),
        ("crashes", crashes::topic()),
        ("credentials", credentials::topic()),
        ("demo", demo::topic()),
        ("deployments", deployments::topic()),
        ("facilities", facilities::topic()),
        ("healing", healing::topic()),
        ("listings", listings::topic()),
        ("many_targets", many_targets::topic()),
        ("monitoring", monitoring::topic()),
        ("outages", outages::topic()),
        ("outcomes", outcomes::topic()),
        ("overloads", overloads::topic()),
        ("pivots", pivots::topic()),
        ("plans", plans::topic()),
        ("provenance", provenance::topic()),
        ("questions", questions::topic()),
        ("reasoning", reasoning::topic()),
        ("records", records::topic()),
        ("refunds", refunds::topic()),
        ("refusals", refusals::topic()),
        ("sagas", sagas::topic()),
        ("scripts", scripts::topic()),
        ("supply_chain", supply_chain::topic()),
        ("triggers", triggers::topic()),
        ("usage", usage::topic()),
        ("waits", waits::topic()),
    ]
}
