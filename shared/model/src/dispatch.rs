//! Chooses the overload that runs for a subject.

use ontact_rdf::{Iri, OrderedSet};

use crate::{Action, Handler, Snapshot};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DispatchError {
    #[error("it is not an instance of {class}")]
    WrongClass { class: String },
    #[error(
        "{first} and {second} are equally specific for this subject; add an overload for a class below both"
    )]
    Ambiguous { first: String, second: String },
    #[error("{action} is an interface, and none of its overloads handles this subject")]
    NoHandler { action: String },
}

/// The overload that runs, and every action whose policy has a say.
#[derive(Debug, Clone)]
pub struct Dispatched<'s> {
    pub action: &'s Action,
    pub handler: &'s Handler,
    /// From `action` up to the root.
    pub chain: Vec<&'s Action>,
}

/// `action` and its parents, up to the root.
pub fn lineage<'s>(snapshot: &'s Snapshot, action: &'s Action) -> impl Iterator<Item = &'s Action> {
    std::iter::successors(Some(action), |action| snapshot.action(action.parent.as_ref()?))
}

/// The top of its lineage, which may be itself.
pub fn root<'s>(snapshot: &'s Snapshot, action: &'s Action) -> &'s Action {
    lineage(snapshot, action).last().unwrap_or(action)
}

/// Naming an overload or its parent comes to the same. `types` are the subject's stated types, if there is one.
pub fn dispatch<'s>(
    snapshot: &'s Snapshot,
    named: &'s Action,
    types: Option<&[&Iri]>,
) -> Result<Dispatched<'s>, DispatchError> {
    let action = match types {
        Some(types) => most_specific(snapshot, named, types)?,
        None => named,
    };
    let handler =
        action.handler.as_ref().ok_or_else(|| DispatchError::NoHandler { action: named.name.clone() })?;
    Ok(Dispatched { action, handler, chain: lineage(snapshot, action).collect() })
}

fn most_specific<'s>(
    snapshot: &'s Snapshot,
    named: &'s Action,
    types: &[&Iri],
) -> Result<&'s Action, DispatchError> {
    let fits = |class: &Iri| types.iter().any(|stated| snapshot.is_a(stated, class));
    if let Some(class) = named.subject.as_ref().filter(|class| !fits(class)) {
        return Err(DispatchError::WrongClass { class: snapshot.project().compact(class) });
    }
    let root = root(snapshot, named);
    let fitting = root.overloads.iter().filter(|(_, class)| fits(class));
    let fitting: Vec<(&Action, &Iri)> =
        fitting.filter_map(|(iri, class)| Some((snapshot.action(iri)?, class))).collect();
    let beats = |(a, a_class): (&Action, &Iri), (b, b_class): (&Action, &Iri)| {
        let narrower = snapshot.is_a(a_class, b_class) && !snapshot.is_a(b_class, a_class);
        narrower || lineage(snapshot, a).skip(1).any(|parent| parent.iri == b.iri)
    };
    let mut unbeaten = fitting.iter().filter(|&&own| !fitting.iter().any(|&other| beats(other, own)));
    match (unbeaten.next(), unbeaten.next()) {
        (Some((first, _)), Some((second, _))) => {
            Err(DispatchError::Ambiguous { first: first.name.clone(), second: second.name.clone() })
        }
        (winner, _) => Ok(winner.map_or(root, |(action, _)| action)),
    }
}

/// Whether running it may come to a pivot: its own, or one of an action that its script calls.
pub fn may_pivot(snapshot: &Snapshot, action: &Action) -> bool {
    let (mut reached, mut next) = (OrderedSet::from_iter([&action.iri]), 0);
    while let Some(action) = reached.get_index(next).and_then(|iri| snapshot.action(iri)) {
        if action.saga().is_some_and(|saga| saga.steps.iter().any(|step| step.pivot)) {
            return true;
        }
        let callees = action.handler.iter().flat_map(Handler::callees).filter_map(|iri| snapshot.action(iri));
        reached.extend(callees.flat_map(|callee| family(snapshot, callee)).map(|action| &action.iri));
        next += 1;
    }
    false
}

/// Every action that naming this one could dispatch to.
pub fn family<'s>(snapshot: &'s Snapshot, named: &'s Action) -> impl Iterator<Item = &'s Action> {
    let root = root(snapshot, named);
    std::iter::once(root).chain(root.overloads.iter().filter_map(|(iri, _)| snapshot.action(iri)))
}
