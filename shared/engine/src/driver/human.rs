//! A human step asks its question, and turns the answer into its result.

use ontact_model::{
    Action, Actor, Class, FieldKind, Handler, Human, ResultType, Snapshot,
    json::{Origin, Reader, Violation, read_term, schema},
    vocab::{ontact, rars},
};
use ontact_ports::Time;
use ontact_rdf::{Datatype, Facts, Iri, Term, View};
use serde_json::{Map, Value};

use super::{Driver, Flow, Halt, Step, astray, handler_of, top, unique};
use crate::{
    known::Overlaid,
    records::{Failure, Purpose, State},
    results::Producer,
    road::{Road, contract},
};

impl Driver<'_> {
    pub(super) async fn ask_person(&mut self) -> Step {
        let (engine, snapshot, run) = (self.engine(), self.snapshot.clone(), self.session.head.run.clone());
        let frame = top(&mut self.target)?;
        let (action, handler) = handler_of(&snapshot, frame)?;
        let (Handler::Human(human), State::Asking(answer)) = (handler, &frame.state) else {
            return Err(astray());
        };
        let invocation = frame.invocation.clone();
        if let Some(facts) = answer {
            let producer = Producer { snapshot: &snapshot, action, subject: invocation.subject.as_ref() };
            let draft = producer.of_answer(facts, &unique(&self.session, frame.serial));
            let conclusion = self.judge_result(producer, &draft).await?;
            return self.conclude(conclusion, None).await;
        }
        if human.assignees.is_empty() && run.actor.kind == ontact_model::ActorKind::Service {
            let message = format!(
                "{} has nobody to ask, since a service started the run; give it an ontact:assigneeRole",
                action.name
            );
            return Err(Halt::Failed(Failure::new("forbidden", message)));
        }
        let road = Road { snapshot: &snapshot, actor: &run.actor, now: engine.now() };
        let read = |view: &dyn View| road.payload(view, action, &invocation.payload);
        let payload = self.known.read(&*engine.ports.graph, &snapshot, read).await??;
        let values =
            |property| payload.root.as_ref().map_or(&[][..], |root| payload.facts.values(root, property));
        let label = values(&rars::LABEL)
            .first()
            .map(Term::text)
            .or(action.description.as_deref())
            .unwrap_or(&action.name);
        let purpose = Purpose::Question {
            assignees: human.assignees.clone(),
            choices: values(&rars::CHOICES).iter().map(|choice| choice.text().to_owned()).collect(),
            multiple: values(&rars::ALLOW_MULTIPLE)
                .iter()
                .any(|value| value.as_literal().and_then(|l| l.as_bool()) == Some(true)),
        };
        let mut task = self.session.task(purpose, label.to_owned());
        (task.action, task.subject, task.payload) =
            (action.name.clone(), invocation.subject.clone(), (*invocation.payload).clone());
        task.fields = result_class(&snapshot, action).map(|class| open_fields(&snapshot, class, human));
        task.expires = human.timeout.map(|timeout| task.opened + timeout).or(task.expires);
        self.session.ask(task);
        Ok(Flow::Go)
    }
}

fn result_class<'s>(snapshot: &'s Snapshot, action: &Action) -> Option<&'s Class> {
    snapshot.class(action.result.as_ref()?.class()?)
}

/// The properties that are filled in for the person, each with the one of ours that it stands for.
fn filled(human: &Human) -> impl Iterator<Item = (&Iri, &Iri)> {
    let own =
        [&ontact::ANSWER, &ontact::ANSWERED_BY, &ontact::ANSWERED_AT].map(|property| (property, property));
    own.into_iter().chain(human.filled.iter().map(|(property, ours)| (property, ours)))
}

fn open_fields(snapshot: &Snapshot, class: &Class, human: &Human) -> Value {
    let mut schema = schema(snapshot, Some(&class.iri));
    let is_open = |name: &str| {
        !filled(human).any(|(property, _)| class.field_for(property).is_some_and(|field| field.name == name))
    };
    if let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        properties.retain(|name, _| is_open(name));
    }
    if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| name.as_str().is_some_and(is_open));
    }
    schema
}

/// The result that an answer makes. It is held to its contract now, while the person can still mend it.
pub(crate) fn answer_facts(
    snapshot: &Snapshot,
    view: &dyn View,
    action: &Action,
    (person, at): (&Actor, Time),
    answers: &[&str],
    fields: &Map<String, Value>,
) -> Result<Facts, Vec<Violation>> {
    let Some(Handler::Human(human)) = &action.handler else {
        return Err(vec![Violation::new("", "the action asks no question")]);
    };
    let mut reader = Reader::new(snapshot, Origin::Caller);
    let class = result_class(snapshot, action);
    let root = class.map_or(Term::Blank("j0".into()), |class| reader.object(fields, class, "fields".into()));
    if class.is_none() {
        reader.violations.extend(
            fields
                .keys()
                .take(100)
                .map(|name| Violation::new(format!("fields.{name}"), "is not a known key; there are none")),
        );
    }
    for (property, ours) in filled(human) {
        let field = class.and_then(|class| class.field_for(property));
        if let Some(field) = field.filter(|field| fields.contains_key(&field.name)) {
            reader.violations.push(Violation::new(
                format!("fields.{}", field.name),
                "is filled in from the answer, and can't be given",
            ));
        }
        let kind = match (&action.result, field) {
            (Some(ResultType::Literal(datatype)), _) if *ours == ontact::ANSWER => {
                Some(FieldKind::Literal(datatype.clone()))
            }
            (_, field) => field.map(|field| field.kind.clone()),
        };
        let (texts, usual) = match ours {
            ours if *ours == ontact::ANSWER => {
                (answers.iter().map(|&answer| answer.to_owned()).collect(), Datatype::String)
            }
            ours if *ours == ontact::ANSWERED_BY => (vec![person.sub.clone()], Datatype::String),
            _ => (vec![at.to_string()], Datatype::DateTime),
        };
        let kind = kind.filter(|kind| *kind != FieldKind::Any).unwrap_or(FieldKind::Literal(usual));
        let mut values = Vec::new();
        for text in texts {
            let chosen = field
                .into_iter()
                .flat_map(|field| &field.choices)
                .find(|choice| choice.as_iri().map_or(choice.text(), Iri::local_name) == text);
            match chosen
                .cloned()
                .map_or_else(|| read_term(snapshot.project(), &text.into(), &kind, Origin::System), Ok)
            {
                Ok(value) => values.push(value),
                Err(message) => reader.violations.push(Violation::new(ours.local_name(), message)),
            }
        }
        reader.facts.entity_mut(root.clone()).set(property, values);
    }
    let violations = contract::check_read(snapshot, &Overlaid { over: &reader.facts, under: view }, &reader);
    if violations.is_empty() { Ok(reader.facts) } else { Err(violations) }
}
