//! Each type of handler: the state that it starts in, and the transition that takes it a step further.

use ontact_model::{Action, Handler, Kind, Returns, Saga, Snapshot, policy::Consent, source::Source};
use ontact_rdf::{Iri, OrderedSet};
use ontact_script::Machine;

use super::{Driver, Flow, Step, top};
use crate::{
    cache::Ticket,
    records::{Effect, Happening, Listing, State},
    road::{Admitted, own_facts},
};

impl Driver<'_> {
    /// Only an admitted invocation gets a handler.
    pub(super) fn start(
        &mut self,
        Admitted { located, authorized }: Admitted<'_>,
        ticket: Option<Ticket>,
    ) -> Step {
        let (action, began) = (located.dispatched.action, self.engine().now());
        let frame = top(&mut self.target)?;
        let subject = frame.invocation.subject.as_ref();
        frame.state = match located.dispatched.handler {
            Handler::Saga(saga) => {
                let locked = subject.filter(|_| action.kind == Kind::Mutation);
                let entity = locked.and_then(|subject| self.known.entity(subject));
                let values = |property: &Iri| {
                    (
                        property.clone(),
                        entity.map(|entity| entity.values(property).to_vec()).unwrap_or_default(),
                    )
                };
                let resets = changed_by(&self.snapshot, action, saga).into_iter().map(values).collect();
                let before =
                    entity.filter(|_| !matches!(saga.returns, Returns::Target)).cloned().unwrap_or_default();
                self.provisional = action.kind == Kind::Mutation;
                let effect = Effect::new(action.iri.clone(), frame.serial, locked.cloned(), located.inputs);
                let effect = Box::new(Effect { agent: frame.invocation.agent.clone(), resets, ..effect });
                let listing = saga.is_listing().then(|| Box::new(Listing::new(began)));
                State::Calling {
                    effect,
                    next: 0,
                    began,
                    before,
                    healing: None,
                    waited: 0,
                    waiting: None,
                    listing,
                }
            }
            Handler::Script(script) => State::Scripting {
                machine: Machine::new(&script.program),
                own: own_facts(subject, None, &located.payload),
            },
            Handler::Human(_) => State::Asking(None),
            Handler::Agent(_) => State::Reasoning(Box::default()),
        };
        (frame.handler, frame.ticket) = (Some(action.iri.clone()), ticket);
        if !frame.invocation.internal {
            self.session.note(Happening::Allowed, format!("{}: {}", action.name, authorized.reason()));
        }
        if frame.invocation.agent.is_some() && authorized.consents().contains(&Consent::Escalation) {
            self.target.escalated.insert(action.iri.clone());
        }
        Ok(Flow::Go)
    }

    pub(super) async fn step_handler(&mut self) -> Step {
        match top(&mut self.target)?.state {
            State::Admitting => self.admit().await,
            State::Calling { .. } => self.next_step().await,
            State::Scripting { .. } => Box::pin(self.run_script()).await,
            State::Reasoning(_) => Box::pin(self.reason()).await,
            State::Asking(_) => Box::pin(self.ask_person()).await,
            State::Writing(_) => self.write(false).await,
        }
    }
}

/// The property that is written back, and those whose earlier values the compensations send back.
fn changed_by<'s>(snapshot: &'s Snapshot, action: &Action, saga: &'s Saga) -> OrderedSet<&'s Iri> {
    let arguments =
        saga.steps.iter().filter_map(|step| step.compensation.as_ref()).flat_map(|call| &call.arguments);
    let sent_back = arguments.flat_map(|argument| {
        let plain = if let Source::Before(path) = &argument.source { path.first() } else { None };
        let read = argument.source.expressions().filter_map(|expression| expression.reads().field("before"));
        plain
            .map(String::as_str)
            .into_iter()
            .chain(read.flat_map(|before| before.fields().map(|(name, _)| name)))
    });
    let class = action.subject.as_ref().and_then(|class| snapshot.class(class));
    saga.written_back()
        .map(String::as_str)
        .chain(sent_back)
        .filter_map(|name| Some(&class?.field(name)?.property))
        .collect()
}
