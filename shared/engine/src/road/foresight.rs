//! What policy would say of a subject, before anyone has written a payload.

use ontact_model::{
    Action,
    expression::Reads,
    json::Writer,
    policy::{Authorized, Denied},
    source::Inputs,
};
use ontact_rdf::{Iri, View};

use super::{Located, Payload, Road, reads};
use crate::{Refusal, records::Invocation};

pub(crate) type Verdict = Result<Authorized, Denied>;

impl<'s> Road<'s, '_> {
    /// The overload that would run, and the verdict unless that rests on the payload.
    pub fn foresee(
        &self,
        view: &dyn View,
        named: &'s Action,
        subject: &Iri,
    ) -> Result<(&'s Action, Option<Verdict>), Refusal> {
        let dispatched = self.dispatch(view, named, Some(subject))?;
        let action = dispatched.action;
        let rules = dispatched.chain.iter().flat_map(|action| &action.policy);
        if rules.filter_map(|rule| rule.when.as_ref()).any(|when| when.reads().field("params").is_some()) {
            return Ok((action, None));
        }
        let (writer, reads) = (Writer { snapshot: self.snapshot, view }, reads(&dispatched));
        let target = self.class(action.subject.as_ref()).map(|class| {
            writer.opened(&subject.into(), class, reads.field("target").unwrap_or(&Reads::new()))
        });
        let inputs = Inputs { target: target.unwrap_or_default(), ..Inputs::default() };
        let located = Located { dispatched, inputs, key: None, payload: Payload::default() };
        let invocation = Invocation::new(named.iri.clone(), Some(subject.clone()), Default::default());
        Ok((action, Some(self.decide(&located, &invocation))))
    }
}
