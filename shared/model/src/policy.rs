//! Whether a caller may invoke an action on a target, why, and whose consent it takes.

use serde::{Deserialize, Serialize};

use crate::{
    Action, Actor, Approval, Kind, Rule,
    expression::{Binding, Variables},
};

/// A yes that an invocation needs before its first effect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consent {
    /// From an agent's origin user, who has the right that the agent lacks.
    Escalation,
    /// From anyone whom the policy allows on the same targets.
    Approval,
    /// From someone with one of these roles, other than the requester.
    Approver(Vec<String>),
}

/// Only this module can make one, and a handler can't be started without it.
#[derive(Debug, Clone)]
pub struct Authorized {
    reason: String,
    consents: Vec<Consent>,
}

impl Authorized {
    /// For a completion that an agent's loop or healing asks for. The action that it serves was allowed.
    pub fn for_the_runtime() -> Self {
        Self { reason: "asked by the runtime".into(), consents: Vec::new() }
    }

    pub fn reason(&self) -> &str {
        &self.reason
    }

    pub fn consents(&self) -> &[Consent] {
        &self.consents
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Denied(pub String);

/// A caller, with the roles that the scripts above this call grant it.
#[derive(Debug, Clone, Copy)]
pub struct Caller<'a> {
    pub actor: &'a Actor,
    pub grants: &'a [String],
}

impl Caller<'_> {
    /// With `borrowing`, an agent has its origin user's roles too.
    fn role_in<'r>(&self, rule: &'r Rule, borrowing: bool) -> Option<&'r String> {
        let borrowed = if borrowing { self.actor.roles.as_slice() } else { &[] };
        rule.roles.iter().find(|role| {
            self.actor.own_roles().contains(role) || self.grants.contains(role) || borrowed.contains(role)
        })
    }
}

/// An overload with no rules adds nothing to its parent's policy.
fn deciding<'a>(chain: impl IntoIterator<Item = &'a Action>) -> impl Iterator<Item = &'a Action> {
    chain.into_iter().filter(|action| !action.policy.is_empty() || action.parent.is_none())
}

fn lacks_role(action: &Action) -> Denied {
    let mut roles: Vec<&str> =
        action.policy.iter().flat_map(|rule| &rule.roles).map(String::as_str).collect();
    roles.sort_unstable();
    roles.dedup();
    Denied(match roles.as_slice() {
        [] => format!("{} has no policy, so nobody may call it", action.name),
        [role] => format!("{} needs the role {role}", action.name),
        _ => format!("{} needs one of the roles {}", action.name, roles.join(", ")),
    })
}

/// The part of the decision that reads no target. A caller who fails it must learn nothing about any.
pub fn check_roles<'a>(
    chain: impl IntoIterator<Item = &'a Action>,
    caller: Caller<'_>,
) -> Result<(), Denied> {
    let closed = |action: &&Action| !action.policy.iter().any(|rule| caller.role_in(rule, true).is_some());
    deciding(chain).find(closed).map_or(Ok(()), |action| Err(lacks_role(action)))
}

/// Whether the caller holds the action's roles by itself, with nothing borrowed from an origin user.
pub fn holds_roles<'a>(chain: impl IntoIterator<Item = &'a Action>, caller: Caller<'_>) -> bool {
    deciding(chain).all(|action| action.policy.iter().any(|rule| caller.role_in(rule, false).is_some()))
}

/// `facts` binds `target` and `params`; this adds `actor` and `now`. `now` is in microseconds.
pub fn decide(
    chain: &[&Action],
    caller: Caller<'_>,
    facts: &Variables<'_>,
    now: i64,
) -> Result<Authorized, Denied> {
    let variables = facts
        .clone()
        .with("actor", Binding::Plain(&caller.actor.claims))
        .with("now", Binding::Time(now))
        .strict();
    let mut consents = Vec::new();
    let reason = match allow(chain, caller, false, &variables) {
        Err(_) if caller.actor.agent().is_some() => {
            let reason = allow(chain, caller, true, &variables)?;
            if chain.iter().any(|action| action.kind == Kind::Mutation) {
                consents.push(Consent::Escalation);
            }
            reason
        }
        own => own?,
    };
    for (at, action) in chain.iter().enumerate() {
        let asked = match &action.approval {
            None => false,
            Some(Approval::Always) => true,
            Some(Approval::When(condition)) => condition.test(&variables).unwrap_or(true),
        };
        if asked {
            // An overload inherits its parent's approvers, and those that it names hold for its parent's asking.
            let inherited = chain.iter().skip(at).find(|action| !action.approvers.is_empty());
            let named = chain
                .iter()
                .take(at)
                .filter(|action| action.approval.is_none() && !action.approvers.is_empty());
            let groups =
                inherited.into_iter().chain(named).map(|action| Consent::Approver(action.approvers.clone()));
            groups.chain([Consent::Approval]).for_each(|consent| add(&mut consents, consent));
        }
    }
    Ok(Authorized { reason, consents })
}

/// Adds a consent unless one that is already needed covers it. Nobody is asked twice for one thing.
pub fn add(consents: &mut Vec<Consent>, consent: Consent) {
    if !consents.iter().any(|needed| needed.covers(&consent)) {
        consents.retain(|needed| !consent.covers(needed));
        consents.push(consent);
    }
}

/// The first of those that are needed which no yes covers.
pub fn outstanding<'a>(needed: &'a [Consent], given: &[Consent]) -> Option<&'a Consent> {
    needed.iter().find(|needed| !given.iter().any(|yes| yes.covers(needed)))
}

impl Consent {
    /// Whether a yes to this is also a yes to `other`.
    pub fn covers(&self, other: &Self) -> bool {
        self == other || *other == Self::Approval
    }
}

fn allow(
    chain: &[&Action],
    caller: Caller<'_>,
    borrowing: bool,
    variables: &Variables<'_>,
) -> Result<String, Denied> {
    let reasons =
        deciding(chain.iter().copied()).map(|action| first_match(action, caller, borrowing, variables));
    Ok(reasons.collect::<Result<Vec<_>, _>>()?.join("; "))
}

fn first_match(
    action: &Action,
    caller: Caller<'_>,
    borrowing: bool,
    variables: &Variables<'_>,
) -> Result<String, Denied> {
    let mut misses = Vec::new();
    for rule in &action.policy {
        let Some(role) = caller.role_in(rule, borrowing) else { continue };
        let Some(when) = &rule.when else { return Ok(format!("allowed for {role}")) };
        match when.test(variables) {
            Ok(true) => return Ok(format!("allowed for {role}, since {when}")),
            Ok(false) => misses.push(format!("`{when}` is not true")),
            Err(cause) => misses.push(format!("`{when}` can't be evaluated ({cause})")),
        }
    }
    Err(if misses.is_empty() {
        lacks_role(action)
    } else {
        Denied(format!("{} is denied: {}", action.name, misses.join("; ")))
    })
}
