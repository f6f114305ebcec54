//! Holds what the systems saw against the promise.

use std::{collections::BTreeMap, time::Duration};

use ontact_rdf::{Iri, View};
use serde_json::{Value, json};

use super::{
    design::{Design, ITEMS, Kind, SEALED_LATER, Saga},
    people::{INTRUDERS_LEVEL, Memory},
};
use crate::{
    systems::{Made, Systems},
    world::World,
};

/// A worker that was frozen may go on under the old definitions for this long after a deployment.
const SWITCHING: Duration = Duration::from_secs(300);

macro_rules! require {
    ($holds:expr, $($violation:tt)+) => {
        if !$holds {
            return Err(format!($($violation)+));
        }
    };
}

pub struct Evidence<'a> {
    pub design: &'a Design,
    pub world: &'a World,
    pub systems: &'a Systems,
    pub memory: &'a Memory,
    pub runs: &'a [Value],
}

/// One saga that a run may have made.
struct Invoked<'a> {
    saga: &'a Saga,
    item: &'a str,
    level: i64,
    status: &'a Value,
}

impl<'a> Evidence<'a> {
    pub fn judge(&self) -> Result<(), String> {
        self.all_is_on_record()?;
        self.all_was_allowed()?;
        self.nothing_happened_twice()?;
        self.runs.iter().try_for_each(|run| self.effects_fit_the_ending(run))?;
        self.nothing_is_stuck()?;
        self.the_graph_agrees()
    }

    fn run_of(&self, made: &Made) -> Option<&'a Value> {
        self.runs.iter().find(|run| run["id"] == made.run)
    }

    fn all_is_on_record(&self) -> Result<(), String> {
        for made in &self.systems.made {
            require!(self.run_of(made).is_some(), "not on record: {made:?}");
        }
        for (request, ids) in &self.memory.acknowledged {
            require!(ids.len() <= 1, "twice: the request {request} started {ids:?}");
            require!(
                ids.iter().all(|id| self.runs.iter().any(|run| run["id"] == *id)),
                "not on record: {ids:?}"
            );
        }
        let outcome = Iri::trusted("urn:ontact:outcome");
        for run in self.runs.iter().filter(|run| !run["ended_at"].is_null()) {
            let activity = Iri::trusted(format!("urn:ontact:run:{}", run["id"].as_str().unwrap())).into();
            let outcomes = self.world.graph.read_provenance(|facts| facts.values(&activity, &outcome).len());
            require!(outcomes == 1, "not on record: the provenance has {outcomes} outcomes of {run}");
        }
        Ok(())
    }

    fn all_was_allowed(&self) -> Result<(), String> {
        for made in &self.systems.made {
            require!(made.item != "sealed" && made.level != INTRUDERS_LEVEL, "not allowed: {made:?}");
            let saga = self
                .design
                .sagas
                .iter()
                .find(|saga| saga.steps.iter().any(|step| step.name == made.step))
                .unwrap();
            let is_shown = |(path, body): &(Value, Value)| {
                *path == format!("/{}/{}", made.kind, made.item)
                    && (&body["step"], &body["level"], &body["was"])
                        == (&json!(made.step), &json!(made.level), &json!(made.was))
            };
            let yeses = self.memory.yeses.iter().filter(|yes| yes.run == made.run && yes.at <= made.at);
            let yeses: Vec<_> = yeses.filter(|yes| yes.shown.iter().any(is_shown)).collect();
            let approver =
                (made.level > saga.approval_above).then_some(if saga.second_person { "bo" } else { "ana" });
            let by_agent = self.run_of(made).is_some_and(|run| run["action"] == "sim:Agent");
            for needed in approver.into_iter().chain((by_agent && self.design.escalates).then_some("ana")) {
                let first = yeses.iter().find(|yes| yes.by == needed);
                require!(first.is_some(), "not allowed: {needed} never said yes to {made:?}");
                let was_sealed =
                    self.world.redeployed().zip(first).is_some_and(|(at, yes)| yes.at > at + SWITCHING);
                require!(
                    made.item != SEALED_LATER || !was_sealed,
                    "not allowed: the policy had changed before {made:?}"
                );
            }
        }
        Ok(())
    }

    /// A PUT may be sent again, since that changes nothing.
    fn nothing_happened_twice(&self) -> Result<(), String> {
        let mut seen = BTreeMap::new();
        for made in self.systems.made.iter().filter(|made| made.kind != "levels") {
            let earlier = seen.insert((&made.run, &made.item, &made.step, made.level), made);
            require!(earlier.is_none() && made.undone <= 1, "twice: {made:?} after {earlier:?}");
        }
        Ok(())
    }

    fn invoked(&self, run: &'a Value) -> Vec<Invoked<'a>> {
        let (sagas, action) = (&self.design.sagas, run["action"].as_str().unwrap());
        if let Some(calls) = self.design.calls_of(action) {
            let status = &run["status"];
            return calls
                .iter()
                .map(|call| Invoked { saga: &sagas[call.saga], item: call.item, level: call.level, status })
                .collect();
        }
        let Some(number) = action.strip_prefix("sim:Item.s") else { return Vec::new() };
        let (saga, level) =
            (&sagas[number.parse::<usize>().unwrap()], run["payload"]["level"].as_i64().unwrap());
        let target = |target: &'a Value| Invoked {
            saga,
            item: target["subject"].as_str().unwrap().trim_start_matches("urn:sim:"),
            level,
            status: &target["status"],
        };
        run["targets"].as_array().unwrap().iter().map(target).collect()
    }

    fn is_accepted(&self, run: &Value) -> bool {
        self.memory.accepted.contains(run["id"].as_str().unwrap())
    }

    fn effects_fit_the_ending(&self, run: &'a Value) -> Result<(), String> {
        if run["ended_at"].is_null() || self.is_accepted(run) {
            return Ok(());
        }
        for Invoked { saga, item, level, status } in self.invoked(run) {
            let own =
                |made: &&Made| run["id"] == made.run && (made.item.as_str(), made.level) == (item, level);
            let standing: Vec<&Made> = self
                .systems
                .made
                .iter()
                .filter(own)
                .filter(|made| made.kind != "levels" && made.undone == 0)
                .collect();
            if status != "succeeded" {
                require!(standing.is_empty(), "left: {standing:?} by {run}");
                continue;
            }
            // An agent goes on after a call that failed and left nothing.
            let may_be_missing = run["action"] == "sim:Agent" && standing.is_empty();
            for step in saga.steps.iter().filter(|step| !matches!(step.kind, Kind::Level | Kind::Read)) {
                let (stands, is_due) =
                    (standing.iter().any(|made| made.step == step.name), !step.conditional || level % 2 == 0);
                require!(
                    stands == is_due || !stands && (step.optional || may_be_missing),
                    "incomplete: {step:?} of {item} in {run}"
                );
            }
        }
        Ok(())
    }

    fn nothing_is_stuck(&self) -> Result<(), String> {
        for run in self.runs {
            require!(super::is_over(run), "stuck: {run}");
        }
        for (key, item) in self.world.store.items().iter().filter(|(key, _)| key.starts_with("lock/")) {
            require!(!String::from_utf8_lossy(&item.body).contains("holder"), "stuck: {key} is still held");
        }
        Ok(())
    }

    fn the_graph_agrees(&self) -> Result<(), String> {
        // An operator who accepts a missing step, or one that can't be undone, knows that the two may differ.
        let accepted = self.runs.iter().filter(|run| self.is_accepted(run)).flat_map(|run| self.invoked(run));
        let sets_level = |one: &Invoked| one.saga.steps.iter().any(|step| step.kind == Kind::Level);
        let excused: Vec<&str> = accepted.filter(sets_level).map(|one| one.item).collect();
        for item in ITEMS.into_iter().filter(|item| !excused.contains(item)) {
            let level = self.systems.levels.get(item).copied().unwrap_or(0);
            let (subject, property) =
                (Iri::trusted(format!("urn:sim:{item}")).into(), Iri::trusted("urn:sim:level"));
            let held = self.world.graph.read(|facts| {
                facts
                    .values(&subject, &property)
                    .iter()
                    .map(|term| term.text().to_owned())
                    .collect::<Vec<_>>()
            });
            require!(
                held == [level.to_string()],
                "untrue: the graph has {held:?} for {item}, and the system {level}"
            );
            let mut invoked = self.runs.iter().flat_map(|run| self.invoked(run));
            let stands = level == 0
                || invoked.any(|one| (one.item, one.level) == (item, level) && one.status == "succeeded");
            require!(stands, "left: the level {level} of {item}");
        }
        Ok(())
    }
}
