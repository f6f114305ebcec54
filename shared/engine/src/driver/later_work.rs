//! Whether an undo would destroy what somebody has done since.

use ontact_model::{Snapshot, json::write_term, source::Scope};
use ontact_ports::Unavailable;
use ontact_rdf::{Iri, OrderedSet, Term};

use crate::{
    Engine,
    known::Known,
    records::{Effect, Head, Lock, lock_key, same_values},
};

impl Engine {
    /// Why these effects, which belong to the record of `head`, must be left alone.
    pub(crate) async fn later_work(
        &self,
        snapshot: &Snapshot,
        known: &mut Known,
        head: &Head,
        effects: &[Effect],
    ) -> Result<Option<String>, Unavailable> {
        if let Some(run) = self.later_run(&head.key(), effects).await? {
            return Ok(Some(run));
        }
        let subjects = effects
            .iter()
            .flat_map(|effect| effect.edits.iter().map(|edit| &edit.subject).chain(&effect.subject));
        known.load(&*self.ports.graph, snapshot, subjects.collect::<Vec<_>>()).await?;
        Ok(changed(snapshot, known, head, effects)
            .map(|(subject, property)| format!("{} of {subject} has changed since", property.local_name())))
    }

    /// A run that still stands has set a property that these effects did, or one of an entity that they made.
    async fn later_run(&self, key: &str, effects: &[Effect]) -> Result<Option<String>, Unavailable> {
        let touched: Vec<(&Effect, &Iri)> = effects
            .iter()
            .rev()
            .flat_map(|effect| {
                effect.subject.iter().chain(made_by(effect)).map(move |subject| (effect, subject))
            })
            .collect();
        let keys: Vec<String> = touched.iter().map(|(_, subject)| lock_key(subject)).collect();
        // Only the newest of its own effects on a property is compared. The older ones are next in line.
        let mut seen = OrderedSet::default();
        for ((effect, subject), lock) in touched.into_iter().zip(self.load_all::<Lock>(&keys).await?) {
            let writers = lock.record.unwrap_or_default().writers;
            let later = if effect.subject.as_ref() == Some(subject) {
                let claimed = effect.claims.iter().filter(|(property, _)| seen.insert((subject, property)));
                claimed
                    .filter_map(|(property, _)| writers.get_key_value(property))
                    .find(|(_, writer)| **writer != effect.id(key))
            } else {
                writers.iter().find(|(_, writer)| writer.split('#').next() != Some(key))
            };
            if let Some((property, writer)) = later {
                let run = writer.split(['/', '#']).nth(1).unwrap_or(writer);
                return Ok(Some(format!(
                    "the later run {run} has also set {} of {subject}; cancel that one first",
                    property.local_name()
                )));
            }
        }
        Ok(None)
    }
}

/// The entities that it gave a type, and that had none of the values which it wrote.
fn made_by(effect: &Effect) -> OrderedSet<&Iri> {
    let old: OrderedSet<&Iri> = effect
        .edits
        .iter()
        .filter(|edit| !edit.before.is_empty())
        .map(|edit| &edit.subject)
        .chain(&effect.subject)
        .collect();
    effect
        .typed
        .iter()
        .filter_map(|triple| triple.subject.as_iri())
        .filter(|subject| !old.contains(subject))
        .collect()
}

/// A property that the undo would put back, and whose value now isn't the effects' doing.
fn changed<'e>(
    snapshot: &Snapshot,
    known: &Known,
    head: &Head,
    effects: &'e [Effect],
) -> Option<(&'e Iri, &'e Iri)> {
    let now =
        |subject: &Iri, property: &Iri| known.entity(subject).map_or(&[][..], |now| now.values(property));
    let mut seen = OrderedSet::default();
    for effect in effects.iter().rev() {
        for edit in &effect.edits {
            let place = (&edit.subject, &edit.property);
            if seen.insert(place) && !same_values(now(place.0, place.1), &edit.after) {
                return Some(place);
            }
        }
        let Some(subject) = &effect.subject else { continue };
        for (property, before) in &effect.resets {
            let held = now(subject, property);
            // A Query may have copied what the effect sent.
            if seen.insert((subject, property))
                && !same_values(held, before)
                && !was_sent(snapshot, head, effect, held)
            {
                return Some((subject, property));
            }
        }
    }
    None
}

fn was_sent(snapshot: &Snapshot, head: &Head, effect: &Effect, values: &[Term]) -> bool {
    let [value] = values else { return false };
    let actor = effect.agent.as_ref().unwrap_or(&head.run.actor);
    let scope = Scope { responses: Some(&effect.responses), ..Scope::new(&effect.inputs, actor) };
    let Some(action) = snapshot.action(&effect.action) else { return false };
    let (scope, saga) = (scope.of(snapshot, action), action.saga());
    let arguments = saga.into_iter().flat_map(|saga| &saga.steps).flat_map(|step| &step.call.arguments);
    arguments.filter_map(|argument| scope.get(&argument.source)).any(|sent| sent == write_term(value, None))
}
