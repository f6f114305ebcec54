//! What a run leaves in the graph about itself, in PROV-O, and the graph change that carries it.

use ontact_model::request::escape;
use ontact_ports::{
    Time,
    graph::{Assignment, Change, PROVENANCE_SUBJECTS},
};
use ontact_rdf::{Datatype, Entity, Facts, Iri, Term, vocab::rdf};

use crate::records::{Edit, Run, Status, Undo, same_values};

pub(crate) mod prov {
    ontact_rdf::vocabulary!("http://www.w3.org/ns/prov#";
        ACTIVITY = "Activity", ENTITY = "Entity", ASSOCIATED_WITH = "wasAssociatedWith", USED = "used",
        STARTED = "startedAtTime", ENDED = "endedAtTime", GENERATED_BY = "wasGeneratedBy",
        GENERATED_AT = "generatedAtTime", INFORMED_BY = "wasInformedBy",
    );
}

pub(crate) mod ontact {
    ontact_rdf::vocabulary!("urn:ontact:";
        ACTION = "action", REQUESTED_BY = "requestedBy", AGENT = "agent", APPROVED_BY = "approvedBy",
        DECIDED_BY = "decidedBy", OUTCOME = "outcome", REASON = "reason", PREVIOUS = "previous",
        LOAD_DATA = "LoadData",
    );
}

fn time(time: Time) -> Term {
    Term::literal(time.to_string(), Datatype::DateTime)
}

fn activity(run: &Run) -> Iri {
    Iri::trusted(format!("{PROVENANCE_SUBJECTS}{}", run.id))
}

fn start(entity: &mut Entity, run: &Run, by: &str, at: Time) {
    entity.insert(&rdf::TYPE, Term::from(&prov::ACTIVITY));
    entity.insert(&ontact::ACTION, Term::from(&run.action));
    entity.insert(&prov::ASSOCIATED_WITH, Iri::trusted(format!("urn:ontact:actor:{}", escape(by))).into());
    entity.insert(&ontact::REQUESTED_BY, Term::string(by));
    entity.insert(&prov::STARTED, time(at));
}

fn people(entity: &mut Entity, property: &Iri, people: &[String]) {
    for person in people {
        entity.insert(property, Term::string(person.as_str()));
    }
}

/// Who had a say in a piece of work.
#[derive(Clone, Copy, Default)]
pub(crate) struct Say<'a> {
    pub approved_by: &'a [String],
    pub decided_by: &'a [String],
}

/// Adds the run's own activity. `end` is how it first ended: a later cancel is an activity of its own.
pub(crate) fn describe_run(
    facts: &mut Facts,
    run: &Run,
    subject: Option<&Iri>,
    say: Say<'_>,
    end: Option<(Status, Time)>,
) {
    let entity = facts.entity_mut(activity(run).into());
    start(entity, run, &run.actor.sub, run.started);
    entity.set(&ontact::AGENT, run.actor.agent().map(Term::string));
    entity.set(&prov::USED, subject.map(Term::from));
    people(entity, &ontact::APPROVED_BY, say.approved_by);
    people(entity, &ontact::DECIDED_BY, say.decided_by);
    if let Some((status, at)) = end {
        entity.insert(&ontact::OUTCOME, Term::string(status.of_run().name()));
        entity.insert(&prov::ENDED, time(at));
    }
}

/// One invocation's write, or the undoing of one.
pub(crate) struct Authorship<'a> {
    pub run: &'a Run,
    /// The target's number and the invocation's, which make its facts' IRIs unique.
    pub place: (usize, usize),
    /// The overload that ran.
    pub action: &'a Iri,
    pub say: Say<'a>,
    pub undo: Option<&'a Undo>,
    /// A Mutation's subject. A value written to it is on record even if it was there already.
    pub locked: Option<&'a Iri>,
}

impl Authorship<'_> {
    /// Adds `edits` to a change, each with a note of who made it if it changed anything.
    pub fn write(&self, change: &mut Change, edits: &[Edit], stamp: Time) {
        let run = activity(self.run);
        let author =
            self.undo.map_or(run.clone(), |undo| Iri::trusted(format!("{run}/undo-{}", undo.began.0)));
        if let Some(undo) = self.undo {
            let entity = change.provenance.entity_mut(Term::from(&author));
            start(entity, self.run, &undo.by, undo.began);
            entity.insert(&prov::INFORMED_BY, run.into());
            entity.insert(&ontact::REASON, Term::string(undo.reason.as_str()));
        }
        change.locked = self.locked.map(|subject| (subject.clone(), stamp));
        let at = time(stamp);
        for (number, Edit { subject, property, before, after, .. }) in edits.iter().enumerate() {
            change.assign.push(Assignment {
                subject: subject.clone(),
                property: property.clone(),
                values: after.clone(),
                stamp,
            });
            if self.locked != Some(subject) && same_values(before, after) {
                continue;
            }
            let mut fact = Entity::with_capacity(9);
            fact.insert(&rdf::TYPE, Term::from(&prov::ENTITY));
            fact.insert(&rdf::SUBJECT, subject.into());
            fact.insert(&rdf::PREDICATE, property.into());
            fact.set(&rdf::OBJECT, after.iter().cloned());
            fact.set(&ontact::PREVIOUS, before.iter().cloned());
            fact.insert(&prov::GENERATED_BY, Term::from(&author));
            fact.insert(&prov::GENERATED_AT, at.clone());
            fact.insert(&ontact::ACTION, self.action.into());
            people(&mut fact, &ontact::APPROVED_BY, self.say.approved_by);
            people(&mut fact, &ontact::DECIDED_BY, self.say.decided_by);
            // A page that is fetched again after a crash may have another record in this place.
            let hash = blake3::Hasher::new()
                .update(subject.as_str().as_bytes())
                .update(property.as_str().as_bytes())
                .finalize()
                .to_hex();
            let name = Iri::trusted(format!("{author}/{}-{}-{number}-{hash:.8}", self.place.0, self.place.1));
            *change.provenance.entity_mut(name.into()) = fact;
        }
    }
}
