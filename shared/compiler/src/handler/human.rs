//! Human steps.

use ontact_model::{Handler, Human, vocab::ontact as answers};
use ontact_rdf::{OrderedSet, Term, View, vocab::rdfs};

use crate::{action::Contract, context::Context, graph::Resource, settings::duration, vocab::ontact};

pub fn read(node: Resource, contract: &Contract, context: &Context) -> Option<Handler> {
    node.allow_only("a human step", &[&ontact::ASSIGNEE_ROLE, &ontact::TIMEOUT]);
    let result = contract.result.value().and_then(|result| context.classes.get(result.class()?));
    let filled = result.into_iter().flat_map(|class| &class.fields).filter_map(|field| {
        let (mut above, mut next) = (OrderedSet::from_iter([Term::from(&field.property)]), 0);
        while let Some(property) = above.get_index(next) {
            above.extend(context.graph.facts.values(property, &rdfs::SUB_PROPERTY_OF).iter().cloned());
            next += 1;
        }
        let given = [&answers::ANSWER, &answers::ANSWERED_BY, &answers::ANSWERED_AT];
        let source = given
            .into_iter()
            .find(|given| **given != field.property && above.contains(&Term::from(*given)))?;
        Some((field.property.clone(), source.clone()))
    });
    Some(Handler::Human(Human {
        assignees: node.strings(&ontact::ASSIGNEE_ROLE),
        timeout: node
            .one(&ontact::TIMEOUT)
            .and_then(|value| duration(value.value.text(), &value.place(), context.report)),
        filled: filled.collect(),
    }))
}
